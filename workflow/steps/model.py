"""A Stan program, with what is derived from it and the engine that runs it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from workflow.derive import (
    MASKED,
    PRIOR_MODEL,
    Derivation,
    Faster,
    Kind,
    Private,
    Refusal,
    derive,
    faster_model,
    posterior_text,
    prior_text,
    private_program,
    underived,
)
from workflow.engines import Engine, Executable, check_program, get_engine
from workflow.errors import DataError, DerivationError, SourceError, WorkflowError
from workflow.language import (
    Call,
    Program,
    Source,
    infer_types,
    parse,
    read_source,
    source_from_text,
    to_stan,
    walk,
)
from workflow.language.calls import check_calls
from workflow.language.limits import MAX_LENGTH, TooMuchWork, limited_work
from workflow.language.nesting import check_brackets

if TYPE_CHECKING:
    from workflow.data import Data

PathLike = str | os.PathLike[str]
OUR_BUG = "this is a bug in stan-workflow; please report it"
INVALID = f"the derived code is not valid Stan; {OUR_BUG}"
# stanli vectorises loops and reduces the common families by itself, and prepares data slowly.
REWRITES = {"cmdstan": tuple(Kind), "embedded": (Kind.COUNTED, Kind.ELEMENTWISE)}


class Model:
    """What `compile_model` returns. The engine builds it when it is first run."""

    def __init__(self, source: Source, engine: str, observed: Sequence[str] | None, name: str) -> None:
        self.source, self.observed, self.name = source, observed, name
        self.program: Program = _checked(source)
        self.engine: Engine = get_engine(engine)
        self.derivation, self.private = _derived(self.program, observed, self.engine.name)

    def __repr__(self) -> str:
        return f"<Model {self.name} on the {self.engine.name} engine>"

    @property
    def files(self) -> list[Path]:
        """The program's file and those that it includes."""
        paths = map(Path, dict.fromkeys(origin.file for origin in self.source.origins))
        return [each for each in paths if each.is_file()]

    def build(self) -> Executable:
        """Compile now, unless that is done already."""
        return self._executable

    @cached_property
    def _executable(self) -> Executable:
        return self.engine.build(self.private.program)

    def with_program(self, program: Program) -> Model:
        """A variant whose statements keep their places in this one's source."""
        variant = copy(self)
        vars(variant).pop("_executable", None)
        variant.program = program
        variant.derivation, variant.private = _derived(program, self.observed, self.engine.name)
        return variant

    def on_engine(self, name: str) -> Model:
        variant = copy(self)
        vars(variant).pop("_executable", None)
        variant.engine = get_engine(name)
        # Any engine can run another's private program, but CmdStan has compiled only its own.
        return variant.with_program(self.program) if name == "cmdstan" else variant

    def bind(self, source: Any, *, optional: Collection[str] = (), **options: Any) -> Data:
        """Checked data for this program. `options` are those of `workflow.data.bind`."""
        from workflow.data import bind

        tests_nan = any(isinstance(each, Call) and each.name == "is_nan" for each in walk(self.program))
        data = bind(self.program.data, source, optional=optional, allow_nan=tests_nan, **options)
        settled = {*getattr(source, "labels", ()), *(options.get("values") or ())}
        settled |= set(getattr(options.get("fallback"), "labels", ()))
        for count in self.derivation.ordinal_counts & data.labels.keys() - settled:
            if list(levels := data.labels[count]) == sorted(levels):
                raise DataError(
                    f"The outcome's labels {', '.join(levels)} are ordered, but the data do not say "
                    f"how. List them from lowest to highest, as {count}=[...]."
                )
        return data


def _checked(source: Source) -> Program:
    """Our limits come before stanc, which has none. For a slip of syntax, its words are better than ours."""
    check_brackets(source)
    try:
        program = parse(source)
    except SourceError:
        check_program(source)
        raise
    check_calls(program)
    check_program(source)
    return infer_types(program)


def _derived(program: Program, observed: Sequence[str] | None, engine: str) -> tuple[Derivation, Private]:
    """A fault of ours must not keep the user from sampling."""
    nodes = sum(1 for _ in walk(program))
    try:
        with limited_work(nodes):
            whole = derive(program, observed)
        with limited_work(nodes):
            faster = _faster(program, engine)
        return _first_valid(whole, faster)
    except TooMuchWork:
        fault = "the program is too large to derive from, once its functions and locals are written out"
    except SourceError as error:
        fault = f"{INVALID}\n{error}"
    except WorkflowError:
        raise
    except RecursionError:
        fault = "the program is nested too deeply to derive from"
    except Exception as error:
        fault = f"reading the program failed with {error!r}; {OUR_BUG}"
    derivation = underived(program, Refusal(None, fault))
    return derivation, private_program(derivation)


def _faster(program: Program, engine: str) -> Faster | None:
    """Only speed is lost if the rewriting fails."""
    with suppress(Exception):
        return faster_model(program, REWRITES[engine])
    return None


def _first_valid(whole: Derivation, faster: Faster | None) -> tuple[Derivation, Private]:
    """Leave out what stanc refuses, such as a local in the model block as an argument marked `data`."""

    def checked(
        derivation: Derivation, *without: str, faster: Faster | None = None
    ) -> tuple[Derivation, Private]:
        private = private_program(derivation, without, faster)
        if len(text := to_stan(private.program)) > MAX_LENGTH:
            raise TooMuchWork
        check_program(source_from_text(text, "derived code"))
        return derivation, private

    refusal = Refusal(None, INVALID)
    undrawn = {name: replace(each, replicate=refusal) for name, each in whole.outcomes.items()}
    attempts = [(whole, each) for each in ((), (MASKED,), (MASKED, PRIOR_MODEL))]
    attempts += [
        (each, (MASKED,)) for each in (replace(whole, prior=refusal), replace(whole, outcomes=undrawn))
    ]
    for derivation, without in attempts:
        for rewritten in (faster, None) if faster else (None,):
            with suppress(SourceError):
                return checked(derivation, *without, faster=rewritten)
    return checked(replace(whole, prior=refusal, outcomes=undrawn), MASKED)


def compile_model(
    path: PathLike | None = None,
    *,
    code: str | None = None,
    engine: str = "auto",
    include_paths: PathLike | Iterable[PathLike] = (),
    observed: str | Iterable[str] | None = None,
    name: str | None = None,
) -> Model:
    """Read and check a Stan program, and derive its log likelihood, replicates and prior simulator.

    Args:
        path: The program's file. Or give its text as `code`.
        engine: "cmdstan", "embedded", or "auto", which is CmdStan where that is installed.
        include_paths: Folders to search for `#include` files, before the program's own.
        observed: Every data variable that is an outcome. Needed only where `explain` asks for it.
        name: Defaults to the file's stem.

    Raises:
        SourceError: in stanc's words, at the file and line of the mistake.
    """
    folders = [include_paths] if isinstance(include_paths, str | os.PathLike) else include_paths
    if path is not None and code is None:
        if isinstance(path, str) and "{" in path and not os.path.isfile(path):
            raise WorkflowError("This looks like Stan text, not a file's path; pass it as code=...")
        source = read_source(path, folders)
    elif code is not None and path is None:
        source = source_from_text(code, include_paths=folders)
    else:
        raise WorkflowError("Give either the path of a Stan program, or its text as code=...")
    names = None if observed is None else [observed] if isinstance(observed, str) else list(observed)
    return Model(source, engine, names, name or (Path(path).stem if path else "model"))


def as_model(model: object) -> Model:
    if not isinstance(model, Model):
        raise WorkflowError(f"expected what compile_model() returns, but got a {type(model).__name__}")
    return model


def stan_code(
    model: Model, kind: Literal["posterior", "prior"] = "posterior", *, lprior: bool = False
) -> str:
    """The program's own text with the derived blocks added, as Stan that runs without this package.

    "posterior" adds `log_lik` and the replicates and, with `lprior`, the log prior of each statement.
    "prior" is a program that simulates parameters and data from the prior.
    """
    derivation = as_model(model).derivation
    if kind == "posterior":
        return posterior_text(derivation, model.source.text, lprior)
    if kind != "prior":
        raise WorkflowError(f'kind is {kind!r}; choose "posterior" or "prior".')
    if isinstance(derivation.prior, Refusal):
        raise DerivationError(f"Cannot simulate from the prior: {derivation.prior}.")
    return prior_text(derivation, model.source.text, derivation.prior)


def load_data(
    model: Model, source: Any = None, /, columns: Mapping[str, Any] | None = None, **values: Any
) -> Data:
    """A dict of data that fits the program's data block, with sizes such as N inferred.

    Args:
        source: A dict, a polars or pandas table, or the path of a CSV, TSV, xlsx, Parquet or Stan JSON file.
        columns: For a variable, the column that fills it, where their names differ.
        values: Settings such as `K=2`.

    Raises:
        DataError: naming the variable, and the row and value where there is one.
    """
    return as_model(model).bind(source, columns=columns, values=values)
