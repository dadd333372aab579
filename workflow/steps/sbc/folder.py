"""A run on disk: its settings, and a JSON file for each trial that has ended."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from workflow.errors import WorkflowError
from workflow.files import replacing
from workflow.steps.sbc.trial import Task, Trial

FORMAT_VERSION = 1
SETTINGS_FILE = "sbc-settings.json"


@dataclass(frozen=True)
class Folder:
    path: Path

    def seed(self) -> int | None:
        return (self._read(SETTINGS_FILE) or {}).get("seed")

    def resume(self, settings: dict[str, Any], tasks: Sequence[Task]) -> dict[int, Trial]:
        """The trials that need not run again. A failed one does, in case the machine was at fault."""
        settings = {"format": FORMAT_VERSION, **settings}
        saved = self._read(SETTINGS_FILE)
        if saved is None:
            if any(self.path.glob(_trial_file("*"))):
                raise self._other_run(f"it has trials, but no {SETTINGS_FILE}")
            self._write(SETTINGS_FILE, settings)
        elif name := next((name for name in settings if saved.get(name) != settings[name]), None):
            values = f"was {saved.get(name)}, and is now {settings[name]}"
            raise self._other_run("its program differs" if name == "program" else f"{name} {values}")

        trials = {}
        for task in tasks:
            if (trial := self._trial(task.number)) is None:
                continue
            if trial.digest != task.case.digest():
                raise self._other_run(f"trial {task.number} had other data, or another simulator")
            if not trial.error:
                trials[task.number] = trial
        return trials

    def keep(self, trial: Trial) -> None:
        self._write(_trial_file(trial.number), asdict(trial))

    def _trial(self, number: int) -> Trial | None:
        saved = self._read(_trial_file(number))
        try:
            return None if saved is None else Trial(**saved)
        except TypeError:
            raise self._damaged(_trial_file(number), "it is not a trial") from None

    def _read(self, name: str) -> dict[str, Any] | None:
        try:
            saved = json.loads((self.path / name).read_text(encoding="utf-8"))
        except FileNotFoundError:
            return None
        except NotADirectoryError:
            raise WorkflowError(f"out is {self.path}, which is not a folder; give a folder.") from None
        except (OSError, ValueError) as error:
            raise self._damaged(name, str(error)) from None
        if not isinstance(saved, dict):
            raise self._damaged(name, "it holds no JSON object")
        return saved

    def _write(self, name: str, content: dict[str, Any]) -> None:
        with replacing(self.path / name) as scratch:
            scratch.write_text(json.dumps(content), encoding="utf-8")

    def _damaged(self, name: str, why: str) -> WorkflowError:
        return WorkflowError(
            f"Cannot read {self.path / name}: {why}. Delete it, or give another folder as out."
        )

    def _other_run(self, why: str) -> WorkflowError:
        return WorkflowError(
            f"{self.path} holds another run: {why}. Delete it, or give another folder as out."
        )


def _trial_file(number: int | str) -> str:
    return f"trial-{number}.json"
