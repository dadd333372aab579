"""Fetching conda-forge's CmdStan, compiler and make into the user's cache."""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workflow.engines.cache import CACHE_VARIABLE, TAG, locked
from workflow.engines.cleaning import delete_installation
from workflow.engines.cmdstan.build import prepare
from workflow.engines.cmdstan.toolchain import (
    INSTALLED_VERSION,
    Toolchain,
    find_toolchain,
    installed_marker,
    installed_prefix,
    toolchain_at,
)
from workflow.errors import EngineError

CHANNEL = "conda-forge"
PACKAGES = (f"cmdstan {INSTALLED_VERSION}.*", "make")
# On macOS, CmdStan comes with clang.
LINUX_COMPILER = "clangxx_{platform} 21.*"
# conda's CmdStan asks for the headers of glibc 2.17, with which clang makes a call for each of Stan's checks
# for NaN. What was built with those links with newer ones, and stanli needs this glibc anyway.
LINUX_HEADERS = "sysroot_{platform} 2.28.*"
# These end a path in PATH, make, the shell's double quotes, or -Wl options.
SPECIAL_TO_THE_TOOLS = re.compile(r"""[:#$"`\\%,|\t\n]""")


def install_cmdstan(*, force: bool = False, announce: Callable[[str], None] = lambda step: None) -> Toolchain:
    """Make the CmdStan engine ready, with no need of root or conda; `announce` is told each slow step.

    A CmdStan that `CMDSTAN` names is used and never replaced. Ours is fetched only if it is missing or
    damaged, or with `force`.
    """
    if not os.environ.get("CMDSTAN"):
        with locked(installed_prefix()):
            if force or not _is_installed():
                _install(announce)
    toolchain = find_toolchain()
    prepare(toolchain)
    return toolchain


def _is_installed() -> bool:
    try:
        toolchain = toolchain_at(installed_prefix() / "bin" / "cmdstan")
    except EngineError:
        return False
    return toolchain.is_ours and installed_marker().exists()


def _install(announce: Callable[[str], None]) -> None:
    if sys.platform == "win32":
        raise EngineError("On Windows, install CmdStan with conda and set CMDSTAN to its folder, or use WSL.")
    prefix = installed_prefix()
    _make_room(prefix)
    announce(f"Fetching CmdStan {INSTALLED_VERSION}, a C++ compiler and make from {CHANNEL} into {prefix}")
    # A notebook's own event loop is already running in this thread.
    with tempfile.TemporaryDirectory(dir=prefix) as downloads, ThreadPoolExecutor(1) as pool:
        pool.submit(_fetch, prefix, Path(downloads)).result()
    announce("Precompiling Stan's headers and samplers, which takes a minute or two")
    prepare(toolchain_at(prefix / "bin" / "cmdstan"), force=True)
    installed_marker().touch()


def _make_room(prefix: Path) -> None:
    if odd := SPECIAL_TO_THE_TOOLS.search(str(prefix)):
        raise EngineError(
            f"CmdStan cannot be built in {prefix}, because of the {odd[0]!r} in its name. "
            f"Set {CACHE_VARIABLE} to a folder with a plain name."
        )
    if (prefix / TAG).exists():
        delete_installation(prefix)
    elif prefix.exists() and any(prefix.iterdir()):
        raise EngineError(
            f"{prefix} holds files that stan-workflow did not put there. "
            f"Move them, or set {CACHE_VARIABLE} to another folder."
        )
    prefix.mkdir(exist_ok=True)
    (prefix / TAG).touch()


def _fetch(prefix: Path, downloads: Path) -> None:
    import asyncio

    import rattler

    platform = rattler.Platform.current()
    gateway = rattler.Gateway(cache_dir=downloads / "index")

    async def solve(*packages: str) -> dict[str, rattler.RepoDataRecord]:
        wanted = [each.format(platform=platform) for each in packages]
        machine = rattler.VirtualPackage.detect()
        found = await rattler.solve([CHANNEL], wanted, gateway=gateway, virtual_packages=machine)
        return {record.name.normalized: record for record in found}

    async def fetch() -> None:
        if platform.is_linux:
            chosen = await solve(*PACKAGES, LINUX_COMPILER) | await solve(LINUX_HEADERS)
        else:
            chosen = await solve(*PACKAGES)
        records = list(chosen.values())
        await rattler.install(
            records, prefix, cache_dir=downloads / "packages", show_progress=False, execute_link_scripts=False
        )

    try:
        asyncio.run(fetch())
    except Exception as error:  # rattler's errors have no common base
        raise EngineError(
            f"Could not fetch CmdStan from {CHANNEL}: {error}\n"
            "Check the network, and that the disk has 3 GB free, then try again. "
            "The embedded engine works meanwhile."
        ) from error
