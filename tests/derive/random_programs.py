"""Random programs that combine a predictor, a family, a spelling and a way to reach the rows."""

import random

from tests.derive.cases import Case

DECLARATIONS = """data {
  int N; int J; int K; int M;
  vector[N] x; vector[N] w; matrix[N, K] X;
  array[N] int g; array[N] int seen; array[N] int order; array[J] int sizes; array[N] int trials;
  vector[N] y; vector[N] t; array[N] int c; array[N] int n;
}"""
PARAMETERS = {
    "real a": "a ~ normal(0, 1);",
    "vector[K] beta": "target += std_normal_lpdf(beta);",
    "vector[J] alpha": "for (j in 1:J) alpha[j] ~ normal(a, 1);",
    "real<lower=0> s": "s ~ normal(0, 1);",
    "real<lower=0, upper=1> p": "target += beta_lupdf(p | 2, 2);",
}
# Each for all rows, and for row i.
PREDICTORS = [
    ("a + x", "a + x[i]"),
    ("X * beta / 2", "X[i] * beta / 2"),
    ("alpha[g] - p * x", "alpha[g[i]] - p * x[i]"),
    ("a * (x - mean(x))", "a * (x[i] - mean(x))"),
    ("p * cumulative_sum(x)", "p * sum(x[1:i])"),
    ("(beta' * X')' .* x / 3", "dot_product(X[i], beta) * x[i] / 3"),
]
# The outcome, the family, its arguments for a predictor {m} and rows {r}, and the bounds that suit it.
FAMILIES = [
    ("y", "normal", "{m}, 1 + s * w[{r}]", ("-1.5", "2.5")),
    ("y", "student_t", "4, {m}, 1 + s", ("-1", "3")),
    ("y", "logistic", "{m}, w[{r}]", ("-2", "2")),
    ("t", "lognormal", "{m}, 0.5 + s", ("0.3", "4")),
    ("t", "gamma", "2 + s, exp({m})", ("0.2", "3")),
    ("n", "poisson", "1 + exp({m})", ("1", "5")),
    ("c", "neg_binomial_2", "exp({m}), 1 + s", ("0", "6")),
    ("c", "poisson_log", "{m}", None),
    ("c", "binomial_logit", "trials[{r}], {m}", None),
]
# The code round a statement, the rows that it sees, and how many rows there are in all.
SINGLE_ROWS = [
    ("for (i in 1:N) {{ {} }}", 5),
    ("for (k in 1:N) {{ int i = order[k]; {} }}", 5),
    ("for (i in order) {{ {} }}", 5),
    ("for (i in 2:M) {{ {} }}", 3),
    ("for (i in 1:N) {{ if (seen[i]) {{ {} }} }}", 3),
    ("for (i in 1:N) {{ if (g[i] == 2) continue; {} }}", 3),
    ("{{ int i = 0; while (i < N) {{ i += 1; {} }} }}", 5),
    ("{{ int i = 0; for (j in 1:J) for (k in 1:sizes[j]) {{ i += 1; {} }} }}", 5),
]
MANY_ROWS = [
    ("{}", ":", 5),
    ("{}", "order", 5),
    ("{}", "2:M", 3),
    ("{}", "order[1:K]", 3),
    ("{{ int at = 1; for (j in 1:J) {{ int to = at + sizes[j] - 1; {} at = to + 1; }} }}", "at:to", 5),
]


class Likelihood:
    """The code for one outcome, block by block."""

    def __init__(self, choose, family):
        self.choose, (self.name, self.family, self.arguments, self.bounds) = choose, family
        self.suffix = "lpmf" if self.name in "cn" else "lpdf"
        self.functions = self.prepared = self.computed = self.before = self.after = ""
        self.lagged = choose([False, False, False, True])
        self.single = self.lagged or choose([False, True])
        if self.lagged:
            around, self.rows, self.entries = "for (i in 2:N) {{ {} }}", "i", 4
        elif self.single:
            (around, self.entries), self.rows = choose(SINGLE_ROWS), "i"
        else:
            around, self.rows, self.entries = choose(MANY_ROWS)
        statement = around.format(self.statement(self.predictor()))
        guard = choose(["{{ {} }}", "if (K > 1) {{ {} }}", "if (K < 1) {{ }} else {{ {} }}"])
        self.model = guard.format(f"{self.before} {statement} {self.after}")

    def predictor(self):
        (whole, one), mean, rows = self.choose(PREDICTORS), f"mean_{self.name}", self.rows
        filled = self.choose([f"= {whole};", f"; for (i in 1:N) {mean}[i] = {one};"])
        place, value = self.choose(["inline", "before", "computed"]), f"{mean}[{rows}]"
        if place == "inline":
            value = one if self.single else f"({whole})[{rows}]"
        else:
            setattr(self, place, f"vector[N] {mean} {filled}")
        return f"{value} + 1.5 * tanh({self.lag()} - 1)" if self.lagged else value

    def lag(self):
        name = self.name
        place = self.choose(["inline", "before", "prepared", "computed"])
        if place == "inline":
            return f"{name}[i - 1]"
        filled = f"vector[N] lag_{name}; lag_{name}[1] = 0; for (i in 2:N) lag_{name}[i] = {name}[i - 1];"
        setattr(self, place, f"{getattr(self, place)} {filled}")
        return f"lag_{name}[i]"

    def statement(self, predictor):
        variate, args = f"{self.name}[{self.rows}]", self.arguments.format(m=predictor, r=self.rows)
        term = f"{self.family}_{self.suffix}({variate} | {args})"
        other = term.replace(predictor, "a - 0.5")
        total = f"total_{self.name}"
        forms = {
            "tilde": f"{variate} ~ {self.family}({args});",
            "target": f"target += {term};",
            "unnormalised": f"target += {term.replace('_lp', '_lup')};",
            "named": f"real term = {term}; target += term;",
            "accumulated": f"{total} += {term};",
        }
        if self.bounds:
            lower, upper = self.bounds
            ends = self.choose([f"{lower}, ", f" , {upper}", f"{lower}, {upper}"])
            forms["truncated"] = f"{variate} ~ {self.family}({args}) T[{ends}];"
        if self.single:
            forms["mixed"] = f"target += log_mix(p, {term}, {other});"
            forms["summed"] = (
                f"vector[2] parts = log([p, 1 - p]'); parts[1] += {other}; "
                f"parts[2] += {term}; target += log_sum_exp(parts);"
            )
            forms["branched"] = f"if (x[i] > 0) target += {term}; else target += {other};"
        if self.single and self.name == "c":
            at_zero = term.replace(f"({variate} |", "(0 |")
            forms["inflated"] = (
                f"if ({variate} == 0) target += log_sum_exp(log(p), log1m(p) + {at_zero}); "
                f"else target += log1m(p) + {term};"
            )
        if self.name == "y":
            forms["residual"] = f"{variate} - ({predictor}) ~ normal(0, 1 + s);"
            forms["function"] = f"target += wide_lpdf({variate} | {predictor}, s);"
            forms["lp_function"] = f"observe_lp({variate}, {predictor}, s);"
        if self.name == "t":
            forms["logged"] = (
                f"target += normal_lpdf(log({variate}) | {predictor}, 0.5 + s) "
                f"- sum(log(t[{'i:i' if self.single else self.rows}]));"
            )
        form = self.choose(list(forms))
        if form == "accumulated":
            self.before, self.after = f"{self.before} real {total} = 0;", f"target += {total};"
        if form.endswith("function"):
            kind = "real" if self.single else "vector"
            self.functions = (
                f"real wide_lpdf({kind} v, {kind} x, real s) {{ return normal_lpdf(v | x, 1 + s); }}"
                f"void observe_lp({kind} v, {kind} x, real s) {{ v ~ logistic(x, s + 1); }}"
            )
        return forms[form]


def random_case(seed):
    generator = random.Random(seed)
    families = {each[0]: each for each in generator.sample(FAMILIES, generator.choice([1, 2]))}
    parts = [Likelihood(generator.choice, each) for each in families.values()]
    model = [each.model for each in parts] + [f"{each}  // prior" for each in PARAMETERS.values()]
    generator.shuffle(model)

    def block(title, field):
        return f"{title} {{ {' '.join(getattr(each, field) for each in parts)} }}"

    lines = [
        f"// outcomes: {', '.join(f'{each.name} {each.entries}' for each in parts)}",
        f"// check: {'series' if any(each.lagged for each in parts) else 'cells'}",
        block("functions", "functions"),
        DECLARATIONS,
        block("transformed data", "prepared"),
        f"parameters {{ {'; '.join(PARAMETERS)}; }}",
        block("transformed parameters", "computed"),
        "model {",
        *model,
        "}",
    ]
    return Case(f"seed {seed}", "\n".join(lines))
