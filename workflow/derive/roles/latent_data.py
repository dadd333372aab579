"""Parameters that stand for data, so that their densities are likelihood although they read as priors."""

from workflow.derive.lower import Lowered
from workflow.derive.refusal import Refusal
from workflow.derive.roles.kinds import Kind, Site, shares_law
from workflow.derive.syntax import literal_value
from workflow.derive.terms import Density
from workflow.language import Expr


def latent_data(lowered: Lowered, sites: list[Site]) -> Refusal | None:
    """As in a probit model with latent signs, or censored values that are imputed beyond their bound."""
    symbols, flow = lowered.symbols, lowered.flow
    scored = [each.term for each in sites if each.kind == Kind.SCORED]
    advice = "name every outcome with observed=" if scored else "say that there is no outcome: observed=[]"
    for site in sites:
        term = site.term
        if site.kind != Kind.PRIOR or not isinstance(term, Density) or not flow.varies(term.args):
            continue
        family = term.builtin(symbols)
        ends = {literal_value(end) for end in family.ends(term.args)} - {None} if family else set()
        for name in sorted(flow.reach(term.variate) & symbols.parameters):
            declared = symbols.sized[name]
            bounds = [b for b in (declared.lower, declared.upper) if b and literal_value(b) not in ends]
            if not bounds or term.truncated:
                continue
            # Sizes of parameters end the main flow, and here it matters what they are made from.
            placing: list[Expr] = [*bounds, term.variate, *(() if scored else declared.shape)]
            data = filter(symbols.is_data, lowered.whole_flow.reach(placing))
            if shares_law(lowered, term, scored) or any(
                symbols.types[each].rank for each in data if not scored
            ):
                return Refusal(
                    term.span,
                    f"the bounds of {name} may carry observations, and then this is likelihood; "
                    f"if it is a prior, {advice}",
                )
    return None
