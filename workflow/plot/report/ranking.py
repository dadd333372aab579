"""Which model predicts best, in words that claim no more than the standard errors allow."""

from collections.abc import Mapping
from functools import partial

from workflow.plot import comparison
from workflow.plot.report.checks import Checked
from workflow.plot.report.parts import Section, Status
from workflow.steps.compare import compare
from workflow.steps.tables import Table

# Below these, the standard error of a difference is itself unreliable. Sivula et al. (2025).
MIN_DIFFERENCE, MIN_OBSERVATIONS = 4, 100
STANDARD_ERRORS = 2


def rank(checked: Mapping[str, Checked], unfitted: Mapping[str, str]) -> Section:
    section = Section(None, "Comparison")
    scores = {name: each.loo for name, each in checked.items() if each.loo}
    absent = [name for name in (*checked, *unfitted) if name not in scores]
    left_out = [f"Left out, having no LOO: {', '.join(absent)}."] if absent else []
    if len(scores) < 2:
        section.judge(Status.NOT_CHECKED, " ".join(["Fewer than two models can be scored.", *left_out]))
        return section
    table = section.check(partial(compare, scores))
    if table is None:
        return section
    # The table's notes repeat them.
    section.warnings.clear()

    clear, text = _lead(table)
    doubts = []
    if untrusted := [name for name in scores if not checked[name].trusted]:
        doubts.append(f"the draws of {', '.join(untrusted)} did not pass their checks")
    if unreliable := [name for name, score in scores.items() if score.warning]:
        doubts.append(f"LOO is unreliable for {', '.join(unreliable)}")
    if doubts:
        text = f"Do not rely on the ranking: {' and '.join(doubts)}. As it stands, {text}"
    else:
        text = f"By leave-one-out cross-validation, {text}"
    remarks = []
    if clear and len(next(iter(scores.values())).pointwise) < MIN_OBSERVATIONS:
        remarks.append(f"With under {MIN_OBSERVATIONS} observations, a standard error can be too small.")
    status = Status.RESULT if clear and not doubts else Status.UNCERTAIN
    section.judge(status, " ".join([text, *remarks, *left_out]))
    guide = "Judge a gap by the triangle's error bar. The best of these models may still fit badly."
    section.show("Predictive scores", partial(comparison.compare, table), guide)
    section.show("Scores and weights", lambda: table)
    return section


def _lead(table: Table) -> tuple[bool, str]:
    """Whether the first model is clearly ahead of every other, and the words for it."""
    (best, _, _), *others = table.select("model", "diff", "dse").iter_rows()
    behind: list[str] = []
    close: list[str] = []
    for name, diff, error in others:
        apart = abs(diff) >= MIN_DIFFERENCE and abs(diff) > STANDARD_ERRORS * error
        (behind if apart else close).append(f"{name} (by {abs(diff):.1f} ± {error:.1f} in elpd)")
    if not close:
        return True, f"{best} predicts better than {', '.join(behind)}."
    rest = f" It predicts better than {', '.join(behind)}." if behind else ""
    return False, f"{best} is first, but is not clearly ahead of {', '.join(close)}.{rest}"
