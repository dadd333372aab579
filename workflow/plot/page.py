"""A figure as a web page."""

import os
from pathlib import Path

from bokeh.embed import file_html
from bokeh.model import Model
from bokeh.resources import INLINE

from workflow.files import replacing


def save(figure: Model, path: str | os.PathLike[str]) -> Path:
    """Write a figure, or a layout of figures, as one HTML file that opens without a network."""
    path = Path(path).expanduser()
    with replacing(path) as scratch:
        # In a document of its own, which lets go of the figure, so that it can go into a layout later.
        page = file_html(figure, INLINE, title=path.stem, _always_new=True)
        scratch.write_text(page, encoding="utf-8")
    return path
