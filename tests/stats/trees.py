"""Small trees for tests that need no Stan."""

import numpy as np
import xarray as xr


def variable(name, values, sampled=True, **attrs):
    """An array laid out as in a fit, by (chain, draw, ...) if `sampled`, with labels from 1."""
    values = np.asarray(values)
    leading = ["chain", "draw"] if sampled else []
    dims = leading + [f"{name}_dim_{axis}" for axis in range(values.ndim - len(leading))]
    coords = {dim: np.arange(1, size + 1) for dim, size in zip(dims, values.shape, strict=True)}
    return xr.DataArray(values, dims=dims, coords=coords, attrs=attrs, name=name)


def tree(attrs=None, **groups):
    """A tree from a dict of arrays for each group."""
    datasets = {
        group: xr.Dataset(
            {
                name: values
                if isinstance(values, xr.DataArray)
                else variable(name, values, "data" not in group)
                for name, values in arrays.items()
            }
        )
        for group, arrays in groups.items()
    }
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **datasets})


def fit_with_elpd(elpd, observed=None):
    """A fit whose log likelihood is the same in every draw, so that its pointwise elpd is exactly `elpd`."""
    observed = np.zeros(np.shape(elpd)) if observed is None else observed
    return tree(
        log_likelihood={"y": np.broadcast_to(elpd, (2, 20, *np.shape(elpd)))}, observed_data={"y": observed}
    )
