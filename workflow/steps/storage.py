"""Fits on disk, as netCDF files that plain ArviZ and xarray open."""

import io
import json
import os
import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from workflow.errors import WorkflowError
from workflow.files import replacing
from workflow.steps.trees import Fit, as_tree

FORMAT_VERSION = 1
_VERSION_ATTR = "stan_workflow_format"
# netCDF has no attribute type for None, booleans, lists or dicts. Those are kept as one JSON object.
_JSON_ATTR = "stan_workflow_json_attrs"
# With a checksum, this follows the end of the netCDF data, where other readers do not look.
_SEAL_MARK = b"stan-workflow crc32 "

Attrs = dict[Any, Any]


def save(fit: Fit, path: str | os.PathLike[str]) -> Path:
    """Write any tree to `path`, making its folder if need be. A save that fails leaves the old file whole."""
    tree = _with_attrs(as_tree(fit), _encode)
    tree.attrs[_VERSION_ATTR] = FORMAT_VERSION
    path = Path(path).expanduser()
    try:
        image = _off_the_main_thread(lambda: _image(tree))
    except (TypeError, ValueError, NotImplementedError, RuntimeError) as error:
        raise WorkflowError(f"cannot save the fit to {path}: {error}") from error
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines([image, _seal(image)])
    return path


def load(path: str | os.PathLike[str]) -> xr.DataTree:
    """Read a tree that `save` or ArviZ wrote. All of it is read, the file is closed, and no code is run."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise WorkflowError(f"there is no file at {path}; give the path of a saved fit")
    try:
        tree = _with_attrs(_off_the_main_thread(lambda: _read(path)), _decode)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise WorkflowError(
            f"cannot read {path} as a fit: it is damaged, cut short or not a netCDF-4 file ({error}); "
            "check the path, or save the fit again"
        ) from error
    version = tree.attrs.pop(_VERSION_ATTR, None)
    if version is None and not tree.children:
        raise WorkflowError(f"{path} is a netCDF file with no groups, so it is not a fit; check the path")
    if version not in (None, *range(1, FORMAT_VERSION + 1)):
        raise WorkflowError(
            f"{path} is in format {version}, and this release reads formats up to {FORMAT_VERSION}; "
            "upgrade stan-workflow"
        )
    return tree


def _image(tree: xr.DataTree) -> memoryview:
    """The bytes of the file. HDF5 must not write them itself: on a full disk it crashes the process."""
    buffer = io.BytesIO()
    tree.to_netcdf(buffer, engine="h5netcdf")
    return buffer.getbuffer()


def _read(path: Path) -> xr.DataTree:
    _check_seal(path)
    with xr.open_datatree(path, engine="h5netcdf") as opened:
        return opened.load()


def _seal(image: memoryview) -> bytes:
    return _SEAL_MARK + zlib.crc32(image).to_bytes(4)


def _check_seal(path: Path) -> None:
    """HDF5 reads garbled numbers without a word. A file that another program wrote or changed has no seal."""
    size = len(_seal(memoryview(b"")))
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        seal = content[-size:]
        if seal.startswith(_SEAL_MARK) and seal != _seal(memoryview(content)[:-size]):
            raise ValueError("its checksum is wrong")


def _off_the_main_thread[T](work: Callable[[], T]) -> T:
    """Ctrl-C goes to the main thread, where h5py's many weak-reference callbacks could swallow it."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work).result()
    finally:
        pool.shutdown(wait=False)


def _with_attrs(tree: xr.DataTree, convert: Callable[[Attrs], Attrs]) -> xr.DataTree:
    """A tree that shares the arrays of the original, with every set of attributes converted."""
    groups = {}
    for group, node in tree.subtree_with_keys:
        # The encoding of an earlier file could pack or cut values that have changed since.
        dataset = node.to_dataset(inherit=False).copy().drop_encoding()
        dataset.attrs = convert(dataset.attrs)
        for variable in dataset.variables.values():
            variable.attrs = convert(variable.attrs)
        groups[group] = dataset
    return xr.DataTree.from_dict(groups)


def _encode(attrs: Attrs) -> Attrs:
    native = {key: value for key, value in attrs.items() if _is_native(value)}
    others = {key: value for key, value in attrs.items() if key not in native}
    return {**native, _JSON_ATTR: json.dumps(others, default=_plain)} if others else native


def _decode(attrs: Attrs) -> Attrs:
    plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in attrs.items()}
    others: Mapping[str, Any] = json.loads(plain.pop(_JSON_ATTR, "{}"))
    return {**plain, **others}


def _is_native(value: object) -> bool:
    if isinstance(value, str):
        return "\0" not in value
    return isinstance(value, int | float | np.number | np.ndarray) and np.asarray(value).dtype.kind in "iufc"


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise WorkflowError(
        f"cannot save the attribute value {value!r}; make it text, a number, a list or a dict"
    )
