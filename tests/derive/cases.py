"""The programs in programs/, with their data and with what their comments say is right.

At the top of a program:
    outcomes: y 5, z 3    each outcome, with its number of log_lik entries
    check: ...            cells (the default): each datum has its own normalised law
                          units: an entry scores a row or group, or is weighted or censored
                          series: entries also read earlier data
    data: {...}           changes to data.json
    observed: y           passed to `compile_model`
    oracle adds: ...      Stan that completes the density: a Jacobian, or a support that is left unsaid
    replicates with: {...}   the data under which the program's density is that of its replicates
    replicates: unchecked    where another test knows their law
    priors: unmarked      a statement is partly prior, so the log prior cannot be told by line
    perturb: y            the outcomes to change, where another decides which terms there are
    drawn by: mcmc        for a prior that is not drawn forward
    needs: cmdstan        the embedded engine declines it

At the end of a line:
    prior                     the statement is no part of the likelihood
    no log_lik: words         that product is refused at this line, in these words; also `no replicates`,
                              `no prior draws`, `nothing`, and `no replicates of y` for one outcome of several
"""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tests.derive.oracle.density import Density
from workflow.language import parse

PROGRAMS = Path(__file__).with_name("programs")
DATA = json.loads((PROGRAMS / "data.json").read_text())


@dataclass(frozen=True)
class Case:
    name: str
    code: str

    def setting(self, key, default=""):
        found = re.search(rf"^// {key}: (.*)$", self.code, re.MULTILINE)
        return found[1] if found else default

    @cached_property
    def data(self):
        values = DATA | json.loads(self.setting("data", "{}"))
        return {each.name: np.asarray(values[each.name])[()] for each in parse(self.code).data}

    @property
    def entries(self):
        return {name: int(count) for name, count in re.findall(r"(\w+) (\d+)", self.setting("outcomes"))}

    @property
    def check(self):
        return self.setting("check", "cells")

    @property
    def observed(self):
        return self.setting("observed").split() or None

    @cached_property
    def density(self):
        return Density(self.code, self.data, self.setting("oracle adds"))

    @cached_property
    def replicate_density(self):
        changes = {
            name: np.asarray(v) for name, v in json.loads(self.setting("replicates with", "{}")).items()
        }
        return Density(self.code, self.data | changes, self.setting("oracle adds"))

    @cached_property
    def remarks(self):
        """The line and text of each comment that follows code."""
        lines = (each.partition("//") for each in self.code.splitlines())
        return [
            (number, remark.strip())
            for number, (code, _, comment) in enumerate(lines, start=1)
            for remark in comment.split(";")
            if code.strip()
        ]

    @property
    def prior_lines(self):
        return {number for number, remark in self.remarks if remark == "prior"}

    def refusal(self, product, outcome=None):
        """The line and words with which a product must be refused, or None."""
        for number, remark in self.remarks:
            label, _, words = remark.partition(": ")
            if label in ("nothing", f"no {product}", f"no {product} of {outcome}"):
                return number, words
        return None


def cases_in(pattern):
    return [
        load(path.relative_to(PROGRAMS).with_suffix("").as_posix()) for path in sorted(PROGRAMS.glob(pattern))
    ]


def load(name):
    return Case(name, (PROGRAMS / f"{name}.stan").read_text())
