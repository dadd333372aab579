from typing import Any

import numpy as np
import pytest

from workflow.data import Data, bind
from workflow.errors import DataError
from workflow.language import Declare, infer_types, parse


def declare(text: str) -> tuple[Declare, ...]:
    return infer_types(parse(f"data {{ {text} }}")).data


def load(declarations: str, source: Any, **options: Any) -> Data:
    return bind(declare(declarations), source, **options)


def lists(declarations: str, source: Any, **options: Any) -> dict[str, Any]:
    data = load(declarations, source, **options)
    return {name: each.tolist() if isinstance(each, np.ndarray) else each for name, each in data.items()}


def refusal(declarations: str, source: Any, **options: Any) -> str:
    with pytest.raises(DataError) as caught:
        load(declarations, source, **options)
    return str(caught.value)
