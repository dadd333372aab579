"""What a report is made of: verdicts, and the sections that hold their evidence."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from bokeh.models import LayoutDOM, Plot

from workflow.errors import WorkflowError, WorkflowWarning
from workflow.steps.tables import Table, counted, paragraph


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNCERTAIN = "uncertain"
    NOT_CHECKED = "not checked"
    RESULT = "result"


@dataclass(frozen=True)
class Verdict:
    """`model` is None for a verdict on all the models."""

    model: str | None
    topic: str
    status: Status
    text: str


@dataclass(frozen=True)
class Exhibit:
    """A plot, a table, a printed result, code, or the reason why there is none."""

    title: str
    guide: str = ""
    plot: LayoutDOM | None = None
    table: Table | None = None
    printed: str = ""
    code: str = ""
    refusal: str = ""


@dataclass
class Section:
    """The evidence on one topic. It also keeps the warnings that were raised in making it."""

    model: str | None
    topic: str
    verdicts: list[Verdict] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def judge(self, status: Status, text: str) -> None:
        self.verdicts.append(Verdict(self.model, self.topic, status, text))

    def check[Made](self, step: Callable[[], Made], subject: str = "") -> Made | None:
        """What `step` makes; if it refuses, its reason is the verdict."""
        try:
            return self._noting_warnings(step)
        except WorkflowError as error:
            self.judge(Status.NOT_CHECKED, str(error) if subject in str(error) else f"{subject}: {error}")
            return None

    def show(self, title: str, make: Callable[[], LayoutDOM | Table | str], guide: str = "") -> None:
        """Add the plot, table or code that `make` gives; if it refuses, its reason takes the place."""
        try:
            made = self._noting_warnings(make)
        except WorkflowError as error:
            exhibit = Exhibit(title, refusal=str(error))
        else:
            if isinstance(made, Table):
                exhibit = Exhibit(title, guide, table=made)
            elif isinstance(made, str):
                exhibit = Exhibit(title, guide, code=made)
            else:
                if isinstance(made, Plot):
                    # The exhibit's heading takes its place.
                    made.title = None
                exhibit = Exhibit(title, guide, plot=made)
        self.exhibits.append(exhibit)

    def quote(self, title: str, result: object) -> None:
        self.exhibits.append(Exhibit(title, printed=str(result)))

    @property
    def further_warnings(self) -> list[str]:
        """Those that no verdict repeats."""
        said = " ".join(each.text for each in self.verdicts)
        return [each for each in dict.fromkeys(self.warnings) if each not in said]

    def _noting_warnings[Made](self, step: Callable[[], Made]) -> Made:
        with warnings.catch_warnings(record=True, action="always", category=WorkflowWarning) as caught:
            made = step()
        for each in caught:
            if issubclass(each.category, WorkflowWarning):
                self.warnings.append(str(each.message))
            else:
                warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
        return made


@dataclass(frozen=True, repr=False)
class Report:
    """The file that was written, and the verdicts that it leads with."""

    path: Path
    verdicts: tuple[Verdict, ...]

    @property
    def ok(self) -> bool:
        """No check failed. Some may be uncertain, or not have been made."""
        return all(each.status != Status.FAILED for each in self.verdicts)

    @property
    def headline(self) -> str:
        statuses = [each.status for each in self.verdicts]
        failed = statuses.count(Status.FAILED)
        parts = [f"{counted(failed, 'check')} failed" if failed else "No check failed"]
        for status, words in [
            (Status.PASSED, "passed"),
            (Status.UNCERTAIN, "gave no clear answer"),
            (Status.NOT_CHECKED, "could not be made"),
        ]:
            if count := statuses.count(status):
                parts.append(f"{count} {words}")
        return "; ".join(parts) + "."

    def __repr__(self) -> str:
        lines = [self.headline]
        for model in dict.fromkeys(each.model for each in self.verdicts):
            lines += ["", "All models" if model is None else model]
            lines += [
                paragraph(f"{each.topic}: {each.text}", f"  {each.status:<13}")
                for each in self.verdicts
                if each.model == model
            ]
        return "\n".join(lines)
