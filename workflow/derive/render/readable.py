"""The programs that people read: the user's own text and comments, with the derived code added."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from textwrap import wrap

from workflow.derive.derivation import Derivation
from workflow.derive.products.forward import Forward
from workflow.derive.products.prior import PriorDraws
from workflow.derive.products.replicates import Replicate
from workflow.derive.products.section import Section, keeping
from workflow.derive.render.naming import plain_function, plain_names, top_level_names
from workflow.derive.slicing import standalone
from workflow.derive.symbols import TRANSFORMED_PARAMETERS
from workflow.derive.syntax import ONE, Block, call, expr, total
from workflow.language import (
    Binary,
    Comment,
    Declare,
    Expr,
    Function,
    Name,
    Program,
    SizedType,
    Stmt,
    names_in,
    to_stan,
)
from workflow.language.syntax import BLOCKS

COMMENT_WIDTH = 90


def posterior_text(derivation: Derivation, text: str, lprior: bool = False) -> str:
    section = _log_lik(derivation) + _replicates(derivation)
    if derivation.refusal:
        section += _noted(Section(), _declined("Nothing is derived", derivation.refusal))
    if lprior and derivation.log_prior:
        lines = ", ".join(str(each.line) for each in derivation.log_prior.statements if each)
        section += _noted(derivation.log_prior.section, f"The log prior, by statement: lines {lines}.")
    return _Editor(derivation, text).finish(section, keep=BLOCKS)


def prior_text(derivation: Derivation, text: str, prior: PriorDraws) -> str:
    editor, replicates = _Editor(derivation, text), _replicates(derivation)
    if not isinstance(prior.forward, Forward):
        why = _comments(_declined("The prior alone, for MCMC: it cannot be drawn forward", prior.forward))
        return editor.finish(replicates, keep=BLOCKS[:5], model=(*why, *prior.model))
    parameters = _noted(prior.forward.section, "The parameters, drawn from their prior.")
    section = parameters + Section(body=_transformed_parameters(derivation)) + replicates
    program = derivation.program
    read = names_in([*program.data, *program.transformed_data, *section.outputs, *section.body])
    editor.drop([each for each in program.data if each.name in derivation.outcomes and each.name not in read])
    return editor.finish(section, keep=BLOCKS[:3])


def _transformed_parameters(derivation: Derivation) -> Block:
    """Those that do not depend on an outcome."""
    reading, symbols = derivation.reading, derivation.symbols
    assert reading
    computed = symbols.names_of(TRANSFORMED_PARAMETERS)
    free = [name for name in computed if not derivation.depends_on_outcomes(name)]
    return standalone(symbols, keeping(reading.body, lambda _: None), free)


def _log_lik(derivation: Derivation) -> Section:
    section, pointwise = Section(), []
    for name, each in derivation.outcomes.items():
        if refusal := each.log_lik.refusal:
            section += _noted(Section(), _declined(f"No log_lik for {name}", refusal))
        else:
            warning = " It is one joint term, of no use for LOO or WAIC." if each.outcome.joint else ""
            heading = f"The log likelihood of {name}. One entry is {each.unit}.{warning}"
            section += _noted(each.log_lik.section, heading, *each.log_lik_notes)
            pointwise += [] if each.outcome.joint else [each.log_lik.section.outputs[0]]
    if len(pointwise) == len(derivation.outcomes) > 1:
        section += _noted(
            _joined(derivation, pointwise), "All the entries above in one vector, in that order."
        )
    return section


def _joined(derivation: Derivation, parts: list[Declare]) -> Section:
    def flat(part: Declare) -> Expr:
        rank = len(part.type.shape)
        return expr({0: "[x]'", 1: "x"}.get(rank, "to_vector(to_array_1d(x))"), x=Name(part.name))

    size = total(reduce(lambda a, b: Binary("*", a, b), each.type.shape or (ONE,)) for each in parts)
    name = "log_lik" if "log_lik" not in derivation.symbols.taken() else "log_lik_of_all_outcomes"
    value = reduce(lambda a, b: call("append_row", a, b), map(flat, parts))
    return Section((Declare(SizedType("vector", (size,)), name, value),))


def _replicates(derivation: Derivation) -> Section:
    section = Section()
    together: dict[int, list[str]] = {}
    for name, each in derivation.outcomes.items():
        if isinstance(each.replicate, Replicate):
            together.setdefault(id(each.replicate.section), []).append(name)
        elif each.outcome.recorded:
            section += _noted(Section(), _declined(f"No replicates of {name}", each.replicate))
    for names in together.values():
        drawn = derivation.outcomes[names[0]].replicate
        assert isinstance(drawn, Replicate)
        notes = dict.fromkeys(note for name in names for note in derivation.outcomes[name].replicate_notes)
        section += _noted(drawn.section, f"Replicates of {' and '.join(names)}.", *notes)
    return section


def _declined(what: str, why: object) -> str:
    span, reason = getattr(why, "span", None), getattr(why, "reason", "")
    return f"{what}: {f'line {span.line}: ' if span else ''}{reason}."


def _comments(*texts: str) -> Block:
    return tuple(Comment("\n".join(wrap(each, COMMENT_WIDTH))) for each in texts)


def _noted(section: Section, *notes: str) -> Section:
    """The section with its declarations next to its code, under a comment."""
    return replace(section, outputs=(), body=(*_comments(*notes), *section.outputs, *section.body))


class _Editor:
    """Changes to the user's text, made from its end so that the offsets hold."""

    def __init__(self, derivation: Derivation, text: str) -> None:
        self.derivation, self.program, self.text = derivation, derivation.program, text
        self.edits: list[tuple[int, int, str]] = []

    def drop(self, declarations: Sequence[Declare]) -> None:
        for each in declarations:
            if each.span and sum(other.span == each.span for other in self.program.data) == 1:
                start, end = each.span.start, each.span.end
                line_start, rest = self.text.rfind("\n", 0, start) + 1, self.text[end:].partition("\n")[0]
                alone = not self.text[line_start:start].strip() and rest.strip()[:2] in ("", "//")
                self.edits.append((line_start, end + len(rest) + 1, "") if alone else (start, end, ""))

    def finish(self, section: Section, keep: Sequence[str], model: Block = ()) -> str:
        spans = {name: span for name, span in self.program.block_spans.items() if name in keep}
        functions = self.derivation.functions_for(section.body)
        kept = Program(**{name: getattr(self.program, name) for name in keep})
        taken = top_level_names(kept) | top_level_names(
            Program(functions, generated_quantities=section.body + section.prepared)
        )
        if dropped := [span.start for name, span in self.program.block_spans.items() if name not in keep]:
            last = max((span.end for span in spans.values()), default=min(dropped))
            self.edits.append((last, len(self.text), "\n"))
        additions: dict[str, Sequence[Stmt | Function]] = {
            "functions": [plain_function(each, self.program.functions) for each in functions],
            "transformed_data": plain_names(section.prepared + section.prepare, taken),
            "model": plain_names(model, taken),
            "generated_quantities": plain_names(section.body, taken),
        }
        end_of_last = 0
        for name in BLOCKS:
            code = to_stan(additions[name], indent=1) + "\n" if additions.get(name) else ""
            if name in spans:
                end_of_last = spans[name].end
                closing = len(self.text[: end_of_last - 1].rstrip())
                self.edits += [(closing, end_of_last - 1, "\n" + code)] if code else []
            elif code:
                block = f"{name.replace('_', ' ')} {{\n{code}}}"
                first = min((span.start for span in spans.values()), default=0)
                self.edits.append(
                    (end_of_last, end_of_last, "\n" + block) if end_of_last else (first, first, block + "\n")
                )
        text = self.text
        for _, (start, end, new) in sorted(
            enumerate(self.edits), key=lambda e: (e[1][:2], e[0]), reverse=True
        ):
            text = text[:start] + new + text[end:]
        return text.strip("\n") + "\n"
