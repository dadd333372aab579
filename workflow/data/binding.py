"""From what the user gives to data that fits the program's data block."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from workflow.data.constraints import check_constraints
from workflow.data.groups import Data, Levels, code_labels, labels_of
from workflow.data.matching import Columns, Offer, did_you_mean, offer
from workflow.data.sizes import check_rank, fit_shape, infer_sizes
from workflow.data.values import Place, Value, convert
from workflow.errors import DataError
from workflow.language import Declare, Name, names_in, to_stan


def bind(
    declarations: Sequence[Declare],
    source: Any,
    *,
    columns: Columns | None = None,
    values: Mapping[str, Any] | None = None,
    optional: Collection[str] = (),
    fallback: Mapping[str, Any] | None = None,
    allow_nan: bool = False,
) -> Data:
    """Checked data for a data block: its variables in order, each in exactly its declared shape.

    Args:
        source: None, a dict, a frame, an array, or the path of a JSON, CSV, TSV, xlsx or Parquet file.
        columns: For a variable, the column that fills it, or several for a matrix or a nested label.
        values: Settings such as K=2, which win over the source. A count may be the list of its labels.
        optional: Variables that may be absent, and are then absent from the result.
        fallback: Earlier data, for what is neither given nor a size of what is given. New labels are
            numbered as they were there, if it is a `Data`.
        allow_nan: Pass NaN on to a program that tests for it, rather than report a missing value.

    Raises:
        DataError: naming the variable and, where there is one, the row and value.
    """
    offered = offer(declarations, source, columns or {}, values or {})
    if fallback and offered.unused and not offered.given:
        raise DataError(f"None of the new data is used by the program.{offered.leftovers()}")

    coded, levels = code_labels(declarations, offered.given, fallback or {})
    binding = _Binding(declarations, allow_nan)
    for place, given in coded.values():
        binding.add(place, given)
    binding.infer_sizes()
    outdated = binding.fall_back(fallback or {})

    absent = [each for each in declarations if each.name not in binding.data]
    if missing := [each for each in absent if each.name not in optional]:
        raise _missing(missing, absent, binding, offered, outdated)
    data = binding.checked(optional)
    return Data(data, _all_labels(labels_of(source) | levels, labels_of(fallback), data))


def _all_labels(
    new: Mapping[str, Levels], earlier: Mapping[str, Levels], data: Mapping[str, Any]
) -> dict[str, Levels]:
    for count in new.keys() & earlier.keys():
        if new[count] != earlier[count]:
            raise DataError(
                f"The new data numbers the labels of {count} differently from the earlier data. "
                f"Pass the new table itself, and leave {count} out."
            )
    return labels_of(Data(data, {**earlier, **new}))


class _Binding:
    """The values gathered so far, and where the sizes among them came from."""

    def __init__(self, declarations: Sequence[Declare], allow_nan: bool) -> None:
        self.types = {each.name: each.type for each in declarations}
        self.allow_nan = allow_nan
        self.values: dict[str, Value] = {}
        self.data: dict[str, Any] = {}  # the same values in plain form, for evaluating expressions
        self.inferred_from: dict[str, str] = {}
        self.fell_back: set[str] = set()

    def add(self, place: Place, given: Any) -> None:
        value = convert(place, self.types[place.name], given, self.allow_nan)
        for part in value.parts():
            check_rank(part)
        self.values[place.name], self.data[place.name] = value, value.plain()

    def remove(self, name: str) -> None:
        del self.values[name], self.data[name]

    def infer_sizes(self) -> None:
        for name, size, shown_by in list(infer_sizes(self.values.values(), self.data)):
            self.add(Place(name, f"from the size of {shown_by}"), size)
            self.inferred_from[name] = shown_by

    def fall_back(self, fallback: Mapping[str, Any]) -> dict[str, DataError]:
        """Fill the gaps from earlier data. Returns why those that no longer fit were left out."""
        outdated = {}
        # In declared order, so that a variable's sizes are settled before it is reached.
        for name in self.types:
            if name in self.data or name not in fallback:
                continue
            self.add(Place(name, "from the earlier data"), fallback[name])
            try:
                fit_shape(self.values[name], self.data, self.inferred_from)
            except DataError as error:
                outdated[name] = error
                self.remove(name)
            else:
                self.fell_back.add(name)
                self.infer_sizes()
        return outdated

    def checked(self, optional: Collection[str]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for name in filter(self.values.__contains__, self.types):
            value = fit_shape(self.values[name], result, self.inferred_from)
            try:
                check_constraints(value, result)
            except DataError:
                # An earlier outcome need not respect new bounds, such as a smaller number of trials.
                if name in optional and name in self.fell_back:
                    continue
                raise
            result[name] = value.plain()
        return result


def _missing(
    missing: list[Declare],
    absent: list[Declare],
    binding: _Binding,
    offered: Offer,
    outdated: Mapping[str, DataError],
) -> DataError:
    for each in missing:
        if each.name in outdated:
            return DataError(
                f"Give {each.name} in the new data: its earlier value does not fit. {outdated[each.name]}"
            )

    # A size will be inferred once its array is given, so ask for the array alone.
    sizes = names_in(size for each in missing for size in each.type.shape)
    asked = [each for each in missing if each.name not in sizes]
    lines = [_ask_for(each, absent, binding, offered) for each in asked]
    return DataError("\n".join(lines) + offered.leftovers())


def _ask_for(wanted: Declare, absent: list[Declare], binding: _Binding, offered: Offer) -> str:
    name = wanted.name
    where = f", {wanted.span}" if wanted.span else ""
    problem = f"The data has no {name} ({to_stan(wanted.type)} {name}{where})."
    if wanted.type.shape or wanted.type.kind == "tuple":
        what, example = ("columns", "[..., ...]") if wanted.type.shape[1:] else ("column", "...")
        advice = f" Name its {what} with columns={{'{name}': {example}}}." if offered.is_table else ""
        return problem + did_you_mean(name, offered.unused) + advice

    for other, value in binding.values.items():
        if (
            value.type.kind == "int"
            and value.type.upper == Name(name)
            and value.array.ndim
            and value.array.size
        ):
            largest = value.array.max()
            return (
                f"{problem} It is the upper bound of {other}, whose largest value is {largest}: "
                f"pass {name}={largest}, or more if some values do not occur. "
                f"If the numbers are labels, list them as {name}=[...]."
            )
    sized = [each.name for each in absent if name in names_in(each.type.shape)]
    alternative = f", or give {sized[0]}, whose size it sets" if sized else ""
    return f"{problem}{did_you_mean(name, offered.unused)} Pass it as {name}=...{alternative}."
