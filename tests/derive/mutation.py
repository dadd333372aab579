"""Stan programs with slips in them. Most slips leave a program valid, so that it reaches the derivation."""

import random
import re
from contextlib import suppress

from workflow.engines import check_program
from workflow.errors import SourceError, WorkflowError
from workflow.language import parse, source_from_text, to_stan
from workflow.steps.explain import explain
from workflow.steps.model import OUR_BUG, compile_model, stan_code

TOKEN = re.compile(r"//[^\n]*|[A-Za-z]\w*|[\d.]+|\s+|.")
ALIKE = [
    ["+", "-", "*", "/", ".*", "./", "^", "%"],
    ["<", ">", "==", "&&", "||"],
    ["=", "+=", "-=", "*="],
    ["0", "1", "2", "0.5", "-1", "1e400", "1_000", "2147483647", "N"],
    ["real", "int", "complex"],
    ["vector", "row_vector", "simplex", "ordered", "positive_ordered", "unit_vector"],
    ["lower", "upper", "offset", "multiplier"],
    ["normal", "cauchy", "lognormal", "gamma", "beta", "uniform", "von_mises", "neg_binomial_2"],
    ["normal_lpdf", "normal_lupdf", "normal_lcdf", "normal_lccdf", "normal_cdf", "gamma_lpdf"],
    ["exp", "log", "sqrt", "sum", "mean", "size", "to_vector", "abs", "log_sum_exp"],
]
ROUND_A_VALUE = ["-{}", "({} + {})", "exp({})", "sum({})", "{}[1]", "{}[:]", "{}[2:]", "{}'", "(1 ? {} : {})"]
ROUND_A_VALUE += ["{{{}}}[1]", "[{}][1]", "({}, 1).1", "size({})", "dims({})[1]", "(2 * {})", "{}[{{1, 2}}]"]
ROUND_A_LINE = ["", "{0}\n{0}", "{{ {0} }}", "if (1 > 0) {0}", "if (1) {{ }} else {0}", "while (0) {0}"]
ROUND_A_LINE += ["for (zz in 1:2) {0}", "for (zz in {{1, 2}}) {{ if (zz) continue; {0} }}", "{0} break;"]
ROUND_A_LINE += ["{0} continue;", '{0} reject("no");', 'profile("p") {{ {0} }}', "{0} target += 1;"]


def mutated(text: str, rng: random.Random) -> str:
    text = re.sub(r"//[^\n]*", "", text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        text = rng.choice([_swap_alike, _change_name, _change_name, _change_line, _change_line])(text, rng)
    return damaged(text, rng) if rng.random() < 0.1 else text


def damaged(text, rng):
    at = rng.randrange(len(text) + 1)
    inserted = rng.choice(["", *'(){}[]<>;,|~"#\\\0é', "/*", "#include x", text[at : at + 9]])
    return text[:at] + inserted + text[at + rng.choice([0, 1, 5, len(text)]) :]


def _swap_alike(text, rng):
    tokens = TOKEN.findall(text)
    places = [(at, kind) for at, token in enumerate(tokens) for kind in ALIKE if token in kind]
    if places:
        at, kind = rng.choice(places)
        tokens[at] = rng.choice(kind)
    return "".join(tokens)


def _change_name(text, rng):
    declared = set(re.findall(r"(?:[\]>]|\bint|\breal) ([A-Za-z]\w*)(?=;|,|\)| =)", text))
    uses = [each for each in re.finditer(r"(?<=[-+*/=~,|] |.[(\[]|  )\w+", text) if each[0] in declared]
    if not uses:
        return text
    use, other = rng.choice(uses), rng.choice(uses)
    new = other[0] if rng.random() < 0.4 else rng.choice(ROUND_A_VALUE).format(use[0], other[0])
    return text[: use.start()] + new + text[use.end() :]


def _change_line(text, rng):
    lines = text.split("\n")
    places = [at for at, line in enumerate(lines) if line.endswith(";") and re.search(r"~|[+\]]= | = ", line)]
    if places:
        at, other = rng.choice(places), rng.choice(places)
        if rng.random() < 0.2:
            lines[at], lines[other] = lines[other], lines[at]
        else:
            lines[at] = rng.choice(ROUND_A_LINE).format(lines[at])
    return "\n".join(lines)


def goes_through(text: str) -> bool:
    """Whether the program is valid. Raises if we have a fault, even one that `compile_model` keeps quiet."""
    try:
        source = source_from_text(text)
        parsed = parse(source)
    except SourceError:
        return False
    assert parse(to_stan(parsed)) == parsed
    try:
        check_program(source)
    except SourceError:
        return False
    model = compile_model(code=text, engine="embedded")
    assert OUR_BUG not in str(explain(model)), explain(model)
    stan_code(model, lprior=True)
    with suppress(WorkflowError):
        stan_code(model, "prior")
    return True
