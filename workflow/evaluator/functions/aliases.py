"""NumPy functions under plain signatures. mypy takes minutes to resolve their overloads in nested calls."""

from collections.abc import Callable
from typing import Any

import numpy as np

from workflow.evaluator.values import Array

as_array: Callable[[Any], Array] = np.asarray
where: Callable[[Any, Any, Any], Array] = np.where
