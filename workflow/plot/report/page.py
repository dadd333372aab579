"""Sections as one web page that needs no network."""

import json
from collections.abc import Sequence
from importlib.resources import files

from bokeh.embed import json_item
from bokeh.models import LayoutDOM
from bokeh.resources import Resources
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from workflow.plot.report.parts import Report, Section
from workflow.plot.report.provenance import library_versions
from workflow.steps.tables import MAX_PRINTED_ROWS, Table, cell_text


def render(title: str, report: Report, sections: Sequence[Section]) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(plot_json=_plot_json, rows=_rows)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    chapters: dict[str | None, list[Section]] = {}
    for section in sections:
        chapters.setdefault(section.model, []).append(section)
    # A grid's caption is a widget.
    scripts = Resources(mode="inline", components=["bokeh", "bokeh-widgets"], log_level="warn").render_js()
    return template.render(
        title=title, report=report, chapters=chapters, bokeh=Markup(scripts), versions=library_versions()
    )


def _plot_json(plot: LayoutDOM) -> Markup:
    """With no "<", no label can end the script. Jinja's `tojson` would put references before definitions."""
    return Markup(json.dumps(json_item(plot), separators=(",", ":")).replace("<", "\\u003c"))


def _rows(table: Table) -> list[list[str]]:
    shown = table.head(MAX_PRINTED_ROWS).iter_rows(named=True)
    return [[cell_text(column, value) for column, value in row.items()] for row in shown]
