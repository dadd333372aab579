"""Which of a program's prior statements state a belief, and which only give the model its structure."""

from collections.abc import Iterator
from dataclasses import dataclass

from workflow.derive import Derivation
from workflow.derive.roles import Reading
from workflow.derive.syntax import literal_value, root_name
from workflow.derive.terms import Density, densities_in
from workflow.language import Binary, Call, Expr, Index, Name, Span, Unary, walk

_PRODUCTS = ("*", ".*")
_MATRIX_PRODUCTS = ("diag_pre_multiply", "diag_post_multiply")
_RESHAPES = ("to_vector", "to_row_vector", "to_matrix", "to_array_1d", "transpose", "col", "row", "segment")


@dataclass(frozen=True)
class PriorStatement:
    """`subjects` are the variables that it is about. `structural` says why it is no top-level prior."""

    span: Span | None
    subjects: tuple[str, ...]
    structural: str | None


def prior_statements(derivation: Derivation) -> list[PriorStatement]:
    """In the order of the log prior's entries."""
    if derivation.reading is None or derivation.log_prior is None:
        return []
    return [_statement(derivation.reading, span) for span in derivation.log_prior.statements]


def _statement(reading: Reading, span: Span | None) -> PriorStatement:
    flow, parameters = reading.flow, reading.symbols.parameters
    terms = [prior.term for prior, _ in reading.priors() if prior.span == span]
    densities = [
        e
        for term in terms
        for e in ([term] if isinstance(term, Density) else densities_in(flow.behind([term])))
    ]
    densities = [each for each in densities if flow.varies(each)]
    about: list[Expr] = [each.variate for each in densities if flow.varies(each.variate)]
    subjects = set().union(*map(flow.value_reach, about)) if about else flow.reach(terms)
    subjects &= parameters

    structural = None
    if not densities:
        structural = "it is written by hand, and may be a Jacobian"
    elif given := flow.reach(arg for each in densities for arg in each.args) & parameters:
        structural = f"it depends on {', '.join(sorted(given))}"
    elif all(_is_non_centred(reading, each) for each in densities):
        structural = "it is the standard normal of a non-centred effect"
    return PriorStatement(span, tuple(sorted(subjects)), structural)


def _is_non_centred(reading: Reading, density: Density) -> bool:
    """Whether the density is of standard normal values that another parameter scales."""
    standard = density.family == "std_normal" or (
        density.family == "normal" and [literal_value(each) for each in density.args] == [0, 1]
    )
    name = root_name(density.subject or density.variate)
    if not standard or name not in reading.symbols.parameters:
        return False
    declared = reading.symbols.sized[name]
    if not declared.shape or declared.lower or declared.upper:
        return False
    for product in walk(reading.body):
        factors = list(_factors(product)) if isinstance(product, Binary) and product.op in _PRODUCTS else []
        others = [each for each in factors if each != Name(name)]
        if len(others) < len(factors) and reading.flow.reach(others) & reading.symbols.parameters - {name}:
            return True
    return False


def _factors(node: Expr) -> Iterator[Expr]:
    """What is multiplied together, with indices and changes of shape taken off."""
    if isinstance(node, Binary) and node.op in _PRODUCTS:
        parts: tuple[Expr, ...] = (node.left, node.right)
    elif isinstance(node, Call) and node.name in _MATRIX_PRODUCTS + _RESHAPES:
        parts = node.args if node.name in _MATRIX_PRODUCTS else node.args[:1]
    elif isinstance(node, Index | Unary):
        parts = (node.base if isinstance(node, Index) else node.operand,)
    else:
        yield node
        return
    for part in parts:
        yield from _factors(part)
