"""The cache's cap, `clean`, and damaged entries. CmdStan is a few lines of shell here."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import workflow as wf
from tests.engines.test_cmdstan import fake_cmdstan, write_executable
from workflow.engines import cache
from workflow.engines.cmdstan import install
from workflow.engines.cmdstan.build import compile_program
from workflow.engines.cmdstan.toolchain import find_toolchain, installed_prefix

HEADER = "stan/src/stan/model/model_header.hpp.gch/header_clang.gch"
# Like make, it leaves a header that is there alone. A program is 1 MB, and needs a header that is whole.
MAKE = f"""#!/bin/sh
for target; do :; done
echo "$target" >> ../../made
if [ "$target" = build ]; then
    mkdir -p $(dirname {HEADER}); [ -f {HEADER} ] || echo whole > {HEADER}
else
    grep -q whole {HEADER} || {{ echo "fatal error: cannot read PCH file"; exit 1; }}
    head -c 1000000 /dev/zero > "$target" && chmod +x "$target"
fi
"""
HOLD = """
from workflow.engines.cmdstan.build import compile_program
from workflow.engines.cmdstan.toolchain import find_toolchain
print(compile_program(find_toolchain(), "held", []), flush=True)
input()
"""


def fetch(prefix, downloads):
    fake_cmdstan(prefix / "bin" / "cmdstan")
    (prefix / "conda-meta").mkdir()
    write_executable(prefix / "bin" / "any-c++")
    write_executable(prefix / "bin" / "make")
    (prefix / "bin" / "make").write_text(MAKE)


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    for name in ("CMDSTAN", "MAKE", "STAN_WORKFLOW_CACHE_MB"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("STAN_WORKFLOW_CACHE", str(tmp_path / "my things"))
    monkeypatch.setattr(install, "_fetch", fetch)
    wf.install_cmdstan()
    yield tmp_path / "my things"
    end_leases(tmp_path)


def end_leases(folder):
    """As if the process that loaded these programs had ended."""
    for entry in [entry for entry in cache._leases if entry.is_relative_to(folder)]:
        cache._leases.pop(entry).release()


def compiled(text):
    return compile_program(find_toolchain(), text, [])


def used_earlier(text, time):
    executable = compiled(text)
    end_leases(executable.parent)
    os.utime(executable.parent, (time, time))
    return executable


def compiles():
    return (installed_prefix() / "made").read_text().count("model")


def test_the_programs_used_longest_ago_go_first(monkeypatch, folder):
    monkeypatch.setenv("STAN_WORKFLOW_CACHE_MB", "3.5")
    first, second, third = (used_earlier(text, time) for time, text in enumerate("abc"))
    compiled("a")
    end_leases(folder)
    fourth = compiled("d")
    assert [each.exists() for each in (first, second, third, fourth)] == [True, False, True, True]
    assert compiles() == 4


def test_a_program_in_use_stays_until_its_process_is_gone(monkeypatch, folder):
    monkeypatch.setenv("STAN_WORKFLOW_CACHE_MB", "0")
    with subprocess.Popen(
        [sys.executable, "-c", HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        theirs = other.stdout.readline().strip()
        with ThreadPoolExecutor(1) as pool:
            of_a_thread = pool.submit(compiled, "thread").result()
        compiled("ours")
        cleaned = wf.clean(cmdstan=True)
        assert (cleaned.programs, cleaned.in_use, cleaned.cmdstan) == (0, 3, False)
        assert "Kept 3 compiled programs in use" in str(cleaned)
        assert os.path.exists(theirs)
        other.kill()
    compiled("another")
    assert not os.path.exists(theirs)
    assert of_a_thread.exists()
    assert wf.doctor().ok


def test_threads_compile_each_program_once_while_another_cleans():
    def work(text):
        return wf.clean() if text == "-" else compiled(text)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, "ab-c" * 6))
    assert compiles() == 3
    assert {each.stat().st_size for each in results[::4] + results[1::4] + results[3::4]} == {10**6}


def test_clean_says_what_it_freed_and_spares_the_users_files(command, folder, tmp_path):
    names = ["thesis.tex", "builds/notes.txt", f"builds/{'a' * 24}/{'b' * 24}/model", "cmdstan-2.36/makefile"]
    for name in names:
        write_executable(folder / name)
    executable = used_earlier("a", 0)
    (executable.parent / "link").symlink_to(folder / "cmdstan-2.36")
    killed = executable.parent.with_name("c" * 24 + "-partial")
    killed.mkdir()
    (killed / "model.o").write_bytes(bytes(500_000))
    assert command("clean").out == f"Removed 2 compiled programs from {folder}, which freed 1.5 MB.\n"
    assert not executable.exists()
    assert wf.doctor().ok
    assert json.loads(command("clean", "--cmdstan", "--json").out)["cmdstan"]
    assert not installed_prefix().exists()
    assert all((folder / name).exists() for name in names)


def test_install_does_not_replace_a_folder_of_the_users(monkeypatch, tmp_path):
    monkeypatch.setenv("STAN_WORKFLOW_CACHE", str(tmp_path))
    write_executable(installed_prefix() / "mine")
    with pytest.raises(wf.EngineError, match="did not put there"):
        wf.install_cmdstan(force=True)
    assert not wf.clean(cmdstan=True).cmdstan
    assert (installed_prefix() / "mine").exists()


@pytest.mark.parametrize("cap", ["1 GB", "-1", "nan"])
def test_a_cap_that_is_no_size_is_refused(monkeypatch, cap):
    monkeypatch.setenv("STAN_WORKFLOW_CACHE_MB", cap)
    with pytest.raises(wf.EngineError, match=f"STAN_WORKFLOW_CACHE_MB is '{cap}'"):
        compiled("a")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: os.truncate(file, 1000),
        lambda file: file.write_bytes(bytes(999_999) + b"x"),
        lambda file: file.chmod(0o644),
        lambda file: file.unlink(),
        lambda file: file.with_name("checksum").unlink(),
    ],
)
def test_a_damaged_program_is_compiled_again(damage):
    damage(compiled("a"))
    assert compiled("a").read_bytes() == bytes(10**6)
    assert os.access(compiled("a"), os.X_OK)
    assert compiles() == 2
    assert wf.clean().in_use == 1


@pytest.mark.parametrize("damage", [lambda file: os.truncate(file, 2), lambda file: file.unlink()])
def test_a_header_that_is_cut_short_or_missing_is_made_again(damage):
    damage(find_toolchain().cmdstan / HEADER)
    assert compiled("a").exists()


@pytest.mark.parametrize("name", [HEADER, "bin/stanc", "../make"])
def test_a_garbled_installation_names_the_command_that_mends_it(name):
    (find_toolchain().cmdstan / name).write_bytes(b"\x7fELF\0\0")
    with pytest.raises(wf.EngineError, match="`stan-workflow install --force` mends it"):
        compiled("a")
    wf.install_cmdstan(force=True)
    assert compiled("a").exists()
