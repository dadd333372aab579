"""Stan functions that draw from a distribution between bounds."""

from workflow.derive.families import INTEGER_PARAMETERS, Family
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import call, declared_in, expr, literal_value, renamed
from workflow.language import INT, REAL, Argument, Expr, Function, parse_statements

QUICK_TRIES = 20
TRIES_WITHOUT_A_CDF = 100_000
# Enough to halve, or to double, across the whole range of a double.
MOST_STEPS = 2200
TOO_LITTLE_MASS = "has too little mass between its bounds to draw from"


class TruncatedDraws:
    """Makes each function once, when it is first called for."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.functions: dict[tuple[str, bool, bool], Function] = {}

    def draw(self, family: Family, args: tuple[Expr, ...], lower: Expr | None, upper: Expr | None) -> Expr:
        family, args = family.plain(args)
        if is_half(family, args, lower, upper):
            centre, whole = family.fill(family.centre, args), call(f"{family.name}_rng", *args)
            if literal_value(centre) == 0:
                return expr("abs(y)" if lower else "-abs(y)", y=whole)
            return expr("c + abs(y - c)" if lower else "c - abs(y - c)", y=whole, c=centre)
        key = (family.name, lower is not None, upper is not None)
        if key not in self.functions:
            self.functions[key] = self._function(family, *key[1:])
        return call(self.functions[key].name, *args, *filter(None, (lower, upper)))

    def _function(self, family: Family, has_low: bool, has_high: bool) -> Function:
        bounds = ["low"] * has_low + ["high"] * has_high
        whole = {*INTEGER_PARAMETERS, *(bounds if family.discrete else ())}
        body = parse_statements(_Text(family, has_low, has_high).body())
        names = {
            each: self.symbols.unique(each)
            for each in [*family.parameters, *bounds, *sorted(declared_in(body))]
        }
        arguments = tuple(
            Argument(INT if each in whole else REAL, names[each]) for each in [*family.parameters, *bounds]
        )
        where = "between" if has_low and has_high else "above" if has_low else "below"
        name = self.symbols.fresh(f"{family.name}_{where}", suffix="_rng")
        return Function(INT if family.discrete else REAL, name, arguments, renamed(body, names))


def is_half(family: Family, args: tuple[Expr, ...], lower: Expr | None, upper: Expr | None) -> bool:
    """Whether the one bound cuts a symmetric law at its centre."""
    if not family.centre or (lower is None) == (upper is None):
        return False
    return is_same_number(family.fill(family.centre, args), lower or upper)


def is_same_number(one: Expr | None, other: Expr | None) -> bool:
    return one == other or (literal_value(one) is not None and literal_value(one) == literal_value(other))


class _Text:
    """A few plain draws and then, since those fail in a far tail, bisection on the log of the nearer tail."""

    def __init__(self, family: Family, has_low: bool, has_high: bool) -> None:
        self.family, self.has_low, self.has_high = family, has_low, has_high
        self.has_both = has_low and has_high
        self.number = "int" if family.discrete else "real"
        self.outside = " || ".join(["draw < low"] * has_low + ["draw > high"] * has_high)
        self.give_up = f'reject("{family.name} {TOO_LITTLE_MASS}");'

    def body(self) -> str:
        draw = self.family.rng or f"{self.family.name}_rng({', '.join(self.family.parameters)})"
        most = QUICK_TRIES if self.family.has_cdf else TRIES_WITHOUT_A_CDF
        return f"""
            {self.number} draw = {draw};
            int tries = 1;
            while (({self.outside}) && tries < {most}) {{ draw = {draw}; tries += 1; }}
            if ({self.outside}) {{ {self.invert() if self.family.has_cdf else self.give_up} }}
            return draw;"""

    def tail(self, at: str) -> str:
        """The log of the mass beyond a point, on the side that is searched."""
        upper, lower = self.log_cdf("lccdf", at), self.log_cdf("lcdf", at)
        return f"(from_above ? {upper} : {lower})" if self.has_both else upper if self.has_low else lower

    def log_cdf(self, form: str, at: str) -> str:
        if form == "lccdf" and self.family.centre:
            # Stan's upper tails underflow long before its lower ones.
            form, at = "lcdf", f"2 * {self.family.centre} - {at}"
        args = ", ".join(self.family.parameters)
        return f"{self.family.name}_{form}({at}{' | ' if args else ''}{args})"

    def is_short(self, at: str) -> str:
        """Whether the draw lies above this point."""
        above, below = f"{self.log_cdf('lccdf', at)} > goal", f"{self.log_cdf('lcdf', at)} < goal"
        return f"(from_above ? {above} : {below})" if self.has_both else above if self.has_low else below

    def end(self, bound: str, support: str, narrower: str) -> str:
        """The bound, kept inside the support, where the cdf is defined."""
        narrower = narrower if self.family.discrete else f"f{narrower}"
        return f"{narrower}({bound}, {support})" if bound and support else bound or support

    def bracket(self) -> tuple[str, str]:
        """The declarations of the search's ends, and a loop that moves out an end which is not given."""
        first, last = self.family.support
        left, right = (
            self.end("low" * self.has_low, first, "max"),
            self.end("high" * self.has_high, last, "min"),
        )
        left += " - 1" if left and self.family.discrete else ""
        number, loop = (
            self.number,
            f"while ({{}} && steps < {MOST_STEPS}) {{{{ {{}} right - left; steps += 1; }}}}",
        )
        if not right:
            return f"{number} left = {left}; {number} right = left + 1;", loop.format(
                self.is_short("right"), "right +="
            )
        if not left:
            return f"{number} right = {right}; {number} left = right - 1;", loop.format(
                f"!({self.is_short('left')})", "left -="
            )
        return f"{number} left = {left}; {number} right = {right};", ""

    def invert(self) -> str:
        discrete, (ends, widen) = self.family.discrete, self.bracket()
        side, goal = "", f"log(u) + {self.tail('left' if self.has_low else 'right')}"
        if self.has_both:
            side = f"int from_above = {self.log_cdf('lccdf', 'left')} < {self.log_cdf('lcdf', 'right')};"
            goal = f"log_sum_exp(log(u) + {self.tail('left')}, log1m(u) + {self.tail('right')})"
        # Where a tail has rounded to a constant, the search ends far from its goal.
        missed = f"if (!(abs({self.tail('draw')} - goal) < 1e-3)) {self.give_up}"
        return f"""
            {ends}
            {side}
            real u = uniform_rng(0, 1);
            real goal = {goal};
            int steps = 0;
            if (left > right || is_nan(goal) || is_inf(goal)) {self.give_up}
            {widen}
            while (right - left > {"1" if discrete else "1e-14 * abs(right)"} && steps < {MOST_STEPS}) {{
              {self.number} middle = left + (right - left) {"%/%" if discrete else "/"} 2;
              if ({self.is_short("middle")}) left = middle; else right = middle;
              steps += 1;
            }}
            draw = right;
            {"" if discrete else missed}"""
