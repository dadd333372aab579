"""What a user should know about how an outcome was read."""

from workflow.derive.roles import Outcome, Reading
from workflow.derive.symbols import DATA
from workflow.derive.syntax import shown, statements_in
from workflow.derive.terms import Density, Mask, terms_in


def unit_of(reading: Reading, outcome: Outcome) -> str:
    """What one entry of log_lik is."""
    if outcome.joint:
        return f"all of {outcome.name} together"
    cells = {None if each.cell is None else len(each.cell) for each, _ in reading.observations(outcome.name)}
    if len(cells) > 1 or (axes := cells.pop()) is None:
        return "one run of its statements, in the order in which they run"
    rank = reading.symbols.types[outcome.name].rank
    if axes == rank:
        return f"one element of {outcome.name}" if rank else outcome.name
    return f"all of {outcome.name}[{', '.join('ijklmn'[:axes])}] together"


def log_lik_notes(reading: Reading, outcome: Outcome, has_replicates: bool) -> list[str]:
    name, symbols = outcome.name, reading.symbols
    observations = list(reading.observations(name))
    terms = [term for each, _ in observations for term in terms_in(each.body)]
    densities = [each for each in terms if isinstance(each, Density)]
    notes = []
    if outcome.lagged:
        notes.append(
            f"Each term is conditional on the other values of {name} that it reads, such as earlier ones. "
            "Leaving one out does not take its value from the others, so LOO is not a forecast score."
        )
    if outcome.reads & set(reading.outcomes):
        notes.append(f"Each term is conditional on the observed {', '.join(sorted(outcome.reads))}.")
    if together := outcome.reads - set(reading.outcomes):
        notes.append(f"The terms also score {', '.join(sorted(together))}.")
    transformed = [e.variate for e in densities if e.subject and e.variate != e.subject and e.form == "lpdf"]
    if transformed or any(each.jacobian for each, _ in observations):
        modelled = f"{shown(transformed[0])} is modelled; " if transformed else ""
        notes.append(f"{modelled}log_lik is on the scale of {name} itself, Jacobian included.")
    if outcome.recorded and symbols.blocks[name] != DATA:
        notes.append(f"{name} is transformed data: compare only with models of that same quantity.")
    if any(each.weight for each in densities):
        notes.append("The terms are weighted, so each entry is its weight times a log density.")
    if len(densities) < len(terms) and not has_replicates:
        notes.append(
            "The density is written by hand: constants that the program leaves out are missing here too."
        )
    if any(each.builtin(symbols) is None for each in densities):
        notes.append("The density is your own function's: it is taken to be normalised.")
    if doubt := reading.doubtful_prior:
        line = f" at line {doubt.span.line}" if doubt.span else ""
        notes.append(f"Any censored cases that are imputed{line} have no entries.")
    if latent := _one_for_each(reading, outcome):
        notes.append(
            f"{latent} has an element for each observation: plain LOO will be unreliable, though "
            "refit=True and kfold are not, and replicates reuse the fitted values."
        )
    return notes


def replicate_notes(reading: Reading, outcome: Outcome) -> list[str]:
    observations = list(reading.observations(outcome.name))
    densities = [e for each, _ in observations for e in statements_in(each.body) if isinstance(e, Density)]
    unrecorded = any(
        not each.recorded and each.name.startswith("censored") for each in reading.outcomes.values()
    )
    notes = []
    if any(each.censored for each in densities) or unrecorded or reading.doubtful_prior:
        notes.append(
            "The replicates are uncensored values: do not compare them with censored data as it stands."
        )
    if outcome.lagged:
        notes.append("Each replicate is a new series, drawn step by step from its own earlier values.")
    if any(isinstance(each, Mask) for _, context in observations for each in context):
        notes.append("Cells that the program passes over keep their observed values.")
    if any(each.weight for each in densities):
        notes.append("The replicates ignore the weights.")
    if any(each.builtin(reading.symbols) is None for each in densities):
        notes.append("The replicates come from your own _rng function, which is taken to match the density.")
    return notes


def _one_for_each(reading: Reading, outcome: Outcome) -> str | None:
    """A parameter that has the outcome's own shape and is in its law."""
    symbols = reading.symbols
    if not outcome.recorded or not (shape := symbols.sized[outcome.name].shape):
        return None
    read = reading.flow.reach(each for each, _ in reading.observations(outcome.name))
    return min(
        (name for name in read & symbols.parameters if symbols.sized[name].shape == shape), default=None
    )
