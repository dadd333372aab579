"""The argument checks of Stan's probability functions."""

import math
import sys
from dataclasses import dataclass

from workflow.evaluator.values import Array, require

_LARGEST = sys.float_info.max
_SMALLEST = math.ulp(0)


@dataclass(frozen=True, slots=True)
class Domain:
    """A closed interval of floats, which never contains NaN."""

    lower: float
    upper: float
    description: str

    def check(self, function_name: str, argument_name: str, value: Array) -> None:
        require(
            (value >= self.lower) & (value <= self.upper),
            f"{function_name}: {argument_name} must be {self.description}",
        )


NOT_NAN = Domain(-math.inf, math.inf, "a number")
FINITE = Domain(-_LARGEST, _LARGEST, "finite")
NONNEGATIVE = Domain(0, math.inf, "nonnegative")
NONNEGATIVE_FINITE = Domain(0, _LARGEST, "nonnegative and finite")
POSITIVE = Domain(_SMALLEST, math.inf, "positive")
POSITIVE_FINITE = Domain(_SMALLEST, _LARGEST, "positive and finite")
UNIT = Domain(0, 1, "in [0, 1]")
OPEN_UNIT = Domain(_SMALLEST, math.nextafter(1, 0), "in (0, 1)")
ANGLE = Domain(-math.pi, math.pi, "in [-pi, pi]")
