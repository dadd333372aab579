"""One figure, or a grid of small ones with one legend and one caption."""

from typing import Any

from bokeh.layouts import column, gridplot
from bokeh.models import BasicTicker, LayoutDOM
from bokeh.models.widgets.markups import Div
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.style import add_caption, figure_for

MAX_PANELS = 24
MAX_COLUMNS = 4
PANEL_WIDTH, PANEL_HEIGHT = 230, 170


class Panels:
    """Makes `count` figures with the user's `options`. A single one may be the user's own figure `p`."""

    def __init__(self, count: int, p: figure | None, options: dict[str, Any], columns: int = 0) -> None:
        if count > 1 and p is not None:
            raise WorkflowError(f"this plot has {count} panels, and p is one figure; ask for one, or omit p")
        if count > MAX_PANELS:
            raise WorkflowError(f"this plot would have {count:,} panels; ask for at most {MAX_PANELS}")
        self._count, self._p, self._options = count, p, options
        self._columns = columns if 1 < columns <= MAX_COLUMNS else 2 if count == 4 else min(count, 3)
        self.figures: list[figure] = []
        self.notes: list[str] = []

    def add(self, defaults: dict[str, Any]) -> figure:
        if self._count > 1:
            sizes = {"width": PANEL_WIDTH, "height": PANEL_HEIGHT}
            frame = {f"frame_{side}": size for side, size in sizes.items() if side not in self._options}
            defaults = frame | defaults
        self.figures.append(figure_for(self._p, defaults, self._options))
        return self.figures[-1]

    def finish(self, share: str = "") -> LayoutDOM:
        """The figure or the grid. The axes in `share`, "x" and "y", take the range of the first panel."""
        first, notes = self.figures[0], list(dict.fromkeys(self.notes))
        if self._count == 1:
            add_caption(first, notes)
            return first
        for index, panel in enumerate(self.figures):
            panel.legend.visible = index == self._columns - 1
            panel.min_border_right = 15
            if isinstance(ticker := panel.xaxis.ticker, BasicTicker):
                ticker.desired_num_ticks = 4
            panel.update(**{f"{axis}_range": getattr(first, f"{axis}_range") for axis in share})
        grid = gridplot(list(self.figures), ncols=self._columns, toolbar_options={"logo": None})
        if not notes:
            return grid
        width = self._columns * PANEL_WIDTH
        return column(grid, Div(text=" ".join(notes), render_as_text=True, width=width, name="caption"))
