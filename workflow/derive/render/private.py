"""The program that the engines build: the user's and all derived code, each part behind a data switch."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from workflow.derive.derivation import Derivation
from workflow.derive.faster import SWITCH, Faster, variables_set_by
from workflow.derive.products.masked import Masked
from workflow.derive.products.prior import PriorDraws
from workflow.derive.products.replicates import Replicate
from workflow.derive.products.section import Section
from workflow.derive.render.naming import with_plain_names
from workflow.derive.symbols import as_local
from workflow.derive.syntax import ONE, ZERO, Block, cell, literal_value, renamed, stem
from workflow.errors import DerivationError
from workflow.language import Assign, Conditional, Declare, If, Name, Program, SizedType, Stmt, Unary

# The parts of the model block.
MODEL, PRIOR_MODEL, PRIOR_REST, MASKED = "model", "prior_model", "prior_rest", "masked"
FASTER = "faster"
# The parts of generated quantities. Each set of replicates is one more, named by `replicates_part`.
LAYOUT, LOG_LIK, LOG_PRIOR, PRIOR, OWN = "layout", "log_lik", "log_prior", "prior", "own"
PRIOR_DENSITY = "prior_density"
_PREPARE = "prepare"


@dataclass(frozen=True)
class Private:
    """`outputs` gives, for each part, the variables that hold its outputs, each in an array of one.

    `mask` names the data of the masked model: a count, and that many flags. `faster` is what the part FASTER
    holds, if there is one.
    """

    program: Program
    switch_names: dict[str, str]
    outputs: dict[str, dict[str, str]]
    mask: tuple[str, ...]
    faster: Faster | None = None

    def switches(self, *parts: str) -> dict[str, int]:
        if missing := {PRIOR_MODEL, PRIOR_REST, MASKED} & set(parts) - set(self.switch_names):
            raise DerivationError(f"Stan does not accept the derived {missing.pop()} block for this program.")
        on = {*parts, _PREPARE} if {LAYOUT, LOG_LIK, MASKED} & set(parts) else set(parts)
        return {name: int(part in on) for part, name in self.switch_names.items()}


def replicates_part(replicate: Replicate) -> str:
    return replicate.section.outputs[0].name


def sections_of(derivation: Derivation) -> dict[str, Section]:
    sections = {LAYOUT: Section(), LOG_LIK: Section()}
    for each in derivation.outcomes.values():
        sections[LAYOUT] += each.value
        sections[LOG_LIK] += each.log_lik.section
        sections[LAYOUT] += each.log_lik.layout
        if isinstance(each.replicate, Replicate):
            sections[replicates_part(each.replicate)] = each.replicate.section
            sections[LAYOUT] += each.replicate.layout
    if derivation.log_prior and derivation.log_prior.statements:
        sections[LOG_PRIOR] = derivation.log_prior.section
    if isinstance(derivation.prior, PriorDraws) and (forward := derivation.prior.drawn_forward):
        sections[PRIOR] = forward.section
        sections[LAYOUT] += forward.layout
        if isinstance(forward.density, Section) and not derivation.prior.split:
            sections[PRIOR_DENSITY] = forward.density
    return {part: section for part, section in sections.items() if section.outputs}


def private_program(
    derivation: Derivation, without: Collection[str] = (), faster: Faster | None = None
) -> Private:
    """`without` names derived parts of the model block to leave out."""
    program = derivation.program
    sections = sections_of(derivation)
    models = {MODEL: program.model}
    if isinstance(derivation.prior, PriorDraws) and PRIOR_MODEL not in without:
        models[PRIOR_MODEL] = derivation.prior.model
        if derivation.prior.split:
            models[PRIOR_REST] = derivation.prior.split.model
    mask: tuple[Declare, ...] = ()
    if isinstance(derivation.masked, Masked) and derivation.outcomes and MASKED not in without:
        models[MASKED], mask = derivation.masked.model, derivation.masked.data
    if faster:
        models[FASTER] = faster.model
    taken = _Names(derivation)
    switches = {part: taken.new(f"use_{part}") for part in (*models, _PREPARE, *sections, OWN)}

    outputs: dict[str, dict[str, str]] = {}
    generated: list[Stmt] = []
    own = tuple(each for each in program.generated_quantities if isinstance(each, Declare))
    parts = [(part, each.outputs, each.outputs + each.body) for part, each in sections.items()]
    for part, declared, code in [*parts, (OWN, own, program.generated_quantities)]:
        outputs[part] = {each.name: taken.new(f"{each.name}_out") for each in declared}
        generated += _switched(switches[part], declared, code, outputs[part], rename=part != OWN)

    prepare = tuple(each for section in sections.values() for each in section.prepare)
    whole = replace(
        program,
        functions=program.functions + derivation.functions_for(generated),
        data=program.data + mask + tuple(Declare(SizedType("int"), name) for name in switches.values()),
        transformed_data=(
            *program.transformed_data,
            *(each for section in sections.values() for each in section.prepared),
            *([If(Name(switches[_PREPARE]), prepare)] if prepare else []),
        ),
        model=tuple(If(Name(switches[part]), block) for part, block in models.items() if block),
        generated_quantities=tuple(generated),
    )
    if faster:
        whole = _prepared_for(faster, whole, switches[FASTER], taken)
    return Private(with_plain_names(whole), switches, outputs, tuple(each.name for each in mask), faster)


def _prepared_for(faster: Faster, whole: Program, switch: str, taken: _Names) -> Program:
    """With its transformed data, and with a size of zero for the transformed parameters that it skips."""
    declared = (each.name for each in faster.prepared if isinstance(each, Declare))
    names = {name: taken.new(f"{stem(name)}_{at}") for at, name in enumerate(declared)} | {SWITCH: switch}
    transformed: list[Stmt] = []
    for statement in whole.transformed_parameters:
        if not variables_set_by(statement) & faster.skipped:
            transformed.append(statement)
            continue
        if isinstance(statement, Declare):
            type, value = statement.type, statement.value
            dims, sizes = (
                tuple(Conditional(Name(switch), ZERO, n) for n in e) for e in (type.dims, type.sizes)
            )
            transformed.append(replace(statement, type=replace(type, dims=dims, sizes=sizes), value=None))
            if value is None:
                continue
            statement = Assign(Name(statement.name), "=", value, span=statement.span)
        transformed.append(If(Unary("!", Name(switch)), (statement,), span=statement.span))
    # Only the last part reads these names. Locals of the others may have the same marks.
    *others, last = whole.model
    return replace(
        whole,
        functions=whole.functions + faster.functions,
        transformed_data=whole.transformed_data + renamed(faster.prepared, names),
        transformed_parameters=tuple(transformed),
        model=(*others, *renamed((last,), names)),
    )


class _Names:
    """New names that depend on the derivation alone, however often it is rendered."""

    def __init__(self, derivation: Derivation) -> None:
        self.taken = derivation.symbols.taken()

    def new(self, name: str) -> str:
        while name in self.taken:
            name += "_1"
        self.taken.add(name)
        return name


def _switched(
    switch: str, declared: tuple[Declare, ...], code: Block, outputs: dict[str, str], rename: bool
) -> Iterator[Stmt]:
    """With the switch off, the outputs have size zero and the code does not run."""
    copies = []
    for each in declared:
        yield Declare(
            replace(_unchecked(each.type), dims=(Name(switch), *each.type.dims)),
            outputs[each.name],
            span=each.span,
        )
        copies.append(Assign(cell(outputs[each.name], [ONE]), "=", Name(each.name), span=each.span))
    body = (*(as_local(each) if isinstance(each, Declare) else each for each in code), *copies)
    if code:
        # The prior's outputs have the parameters' names.
        yield If(Name(switch), renamed(body, {name: f"{name}@0" for name in outputs}) if rename else body)


def _unchecked(type: SizedType) -> SizedType:
    """Keep the constraints that can be checked out here: those whose bounds are plain numbers."""
    bounds = (type.lower, type.upper)
    lower, upper = (each if literal_value(each) is not None else None for each in bounds)
    return replace(
        type, lower=lower, upper=upper, offset=None, multiplier=None, items=tuple(map(_unchecked, type.items))
    )
