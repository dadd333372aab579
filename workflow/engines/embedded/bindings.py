"""stanli's private names and C functions, which change between its releases. No other module uses them."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint, c_void_p

import stanli

# stanli's own C interface, with the signatures that its Python package declares.
runtime = stanli._lib
to_double_pointer = stanli._dptr
METRICS = stanli._METRICS
MetricOptions = stanli._MetricOpts
ModelOptions = stanli._ModelOpts
SampleOptions = stanli._SampleOpts
SampleReport = stanli._SampleReport
PollCallback = stanli._SamplePollCallback
ProgressCallback = stanli._SampleProgressCallback

# The BridgeStan interface of the same shared library.
PrintCallback = ctypes.CFUNCTYPE(None, c_void_p, c_size_t)
_Message = POINTER(c_char_p)
bridge = ctypes.CDLL(str(stanli._runtime_lib_path()))
for _name, _result, _arguments in [
    ("bs_model_construct", c_void_p, [c_char_p, c_uint, _Message]),
    ("bs_model_destruct", None, [c_void_p]),
    ("bs_free_error_msg", None, [c_char_p]),
    ("bs_param_names", c_char_p, [c_void_p, c_bool, c_bool]),
    ("bs_param_unc_num", c_int, [c_void_p]),
    ("bs_param_constrain", c_int, [c_void_p, c_bool, c_bool, c_void_p, c_void_p, c_void_p, _Message]),
    ("bs_param_unconstrain", c_int, [c_void_p, c_void_p, c_void_p, _Message]),
    ("bs_log_density", c_int, [c_void_p, c_bool, c_bool, c_void_p, c_void_p, _Message]),
    ("bs_log_density_gradient", c_int, [c_void_p, c_bool, c_bool, c_void_p, c_void_p, c_void_p, _Message]),
    ("bs_rng_construct", c_void_p, [c_uint, _Message]),
    ("bs_rng_destruct", None, [c_void_p]),
    ("bs_set_print_callback", c_int, [PrintCallback, _Message]),
]:
    getattr(bridge, _name).restype = _result
    getattr(bridge, _name).argtypes = _arguments
