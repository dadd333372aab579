"""Ours and the peers behind one interface. Only `sample` is timed: from data to draws in memory."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import cmdstanpy
import stanli

import workflow as wf
from benchmarks import peers
from benchmarks.posteriors import Data
from benchmarks.quality import Draws

CHAINS = 4


class Sampler(ABC):
    """Made from a program's text, which is when a peer compiles or translates it."""

    @abstractmethod
    def warm_up(self, data: Data) -> None:
        """A tiny run, which pays for imports and for compiling on first use."""

    @abstractmethod
    def sample(self, data: Data, seed: int) -> Any: ...

    def draws(self, fit: Any, names: list[str]) -> Draws:
        values = {name: fit.posterior[name].values for name in names}
        return Draws(values, fit.sample_stats["diverging"].values, fit.sample_stats["energy"].values)


class Ours(Sampler):
    def __init__(self, code: str, *, engine: str, generate: bool = False, verify: bool = True) -> None:
        model = wf.compile_model(code=code, engine=engine)
        self.run_sampler = partial(wf.sample, model, generate=generate, verify=verify, progress=False)

    def warm_up(self, data: Data) -> None:
        self.run_sampler(data, seed=0, draws=10, max_treedepth=2)

    def sample(self, data: Data, seed: int) -> Any:
        return self.run_sampler(data, seed=seed).load()


class CmdStanPy(Sampler):
    def __init__(self, code: str) -> None:
        self.model = cmdstanpy.CmdStanModel(exe_file=peers.cmdstan_executable(code))

    def warm_up(self, data: Data) -> None:
        self.model.sample(data, seed=0, show_progress=False, iter_warmup=10, iter_sampling=10).draws()

    def sample(self, data: Data, seed: int) -> Any:
        fit = self.model.sample(data, chains=CHAINS, seed=seed, show_progress=False)
        fit.draws()  # reads the files
        return fit

    def draws(self, fit: Any, names: list[str]) -> Draws:
        values = {name: fit.stan_variable(name) for name in names}
        by_chain = {name: value.reshape(CHAINS, -1, *value.shape[1:]) for name, value in values.items()}
        statistics = fit.method_variables()
        return Draws(by_chain, statistics["divergent__"].T, statistics["energy__"].T)


class Stanli(Sampler):
    def __init__(self, code: str, *, fast: bool = False) -> None:
        self.bind = partial(stanli.Model, mir=stanli.stan_to_mir(code, fast_math=fast), fast_math=fast)

    def warm_up(self, data: Data) -> None:
        self.bind(data=data).sample(refresh=0, warmup=10, samples=10)

    def sample(self, data: Data, seed: int) -> Any:
        return self.bind(data=data).sample(chains=CHAINS, seed=seed, refresh=0)

    def draws(self, fit: Any, names: list[str]) -> Draws:
        statistics = (fit[name].reshape(CHAINS, -1) for name in ("divergent__", "energy__"))
        return Draws({name: fit.draws(name) for name in names}, *statistics)


class Nutpie(Sampler):
    def __init__(self, code: str, *, low_rank: bool = False) -> None:
        import nutpie

        library = nutpie._lib.StanLibrary(peers.bridgestan_library(code))
        self.model = nutpie.compile_stan.CompiledStanModel(
            code=code, library=library, dims={}, _coords={}, model=None, data=None
        )
        self.run = partial(
            nutpie.sample, chains=CHAINS, progress_bar=False, low_rank_modified_mass_matrix=low_rank
        )

    def warm_up(self, data: Data) -> None:
        self.run(self.model.with_data(**data), seed=0, tune=20, draws=10, maxdepth=2)

    def sample(self, data: Data, seed: int) -> Any:
        return self.run(self.model.with_data(**data), seed=seed)


SAMPLERS: dict[str, partial[Sampler]] = {
    "ours-cmdstan": partial(Ours, engine="cmdstan"),
    "cmdstanpy": partial(CmdStanPy),
    "ours-embedded": partial(Ours, engine="embedded"),
    "stanli": partial(Stanli),
    "stanli-fast": partial(Stanli, fast=True),
    "nutpie": partial(Nutpie),
    "nutpie-low-rank": partial(Nutpie, low_rank=True),
}
