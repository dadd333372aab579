"""Stan text with its includes resolved, and the way back to the user's files and lines."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from workflow.decoding import decode
from workflow.errors import SourceError
from workflow.language.limits import MAX_INCLUDE_DEPTH, MAX_INCLUDES, MAX_LENGTH

PathLike = str | os.PathLike[str]

# Comments and strings are matched only so that an #include inside one is passed over.
_INCLUDE = re.compile(
    r"""
    //[^\n]* | /\*.*?(?:\*/|\Z) | "[^"\n]*"
    | \#include \s+ (?: "(?P<quoted>[^"\n]*)" | <(?P<angled>[^>\n]*)> | (?P<bare>\S+) )
    """,
    re.VERBOSE | re.DOTALL,
)


class Origin(NamedTuple):
    """From `offset` on, the text comes from `file`, starting at its `line`."""

    offset: int
    file: str
    line: int


@dataclass(frozen=True)
class Source:
    """A whole program as one text."""

    text: str
    name: str
    origins: tuple[Origin, ...]

    def locate(self, offset: int) -> tuple[str, int]:
        """The user's file and line for an offset into `text`."""
        origin = self.origins[bisect_right(self.origins, offset, key=lambda each: each.offset) - 1]
        lines_down = bisect_right(self._line_starts, offset) - bisect_right(self._line_starts, origin.offset)
        return origin.file, origin.line + lines_down

    @cached_property
    def _line_starts(self) -> list[int]:
        return [newline.end() for newline in re.finditer("\n", self.text)]

    def without_folders(self) -> Source:
        """For what the user may pass on to others: no path tells of their machine."""
        origins = tuple(origin._replace(file=self._short_name(origin.file)) for origin in self.origins)
        return Source(self.text, self._short_name(self.name), origins)

    def shorten_places(self, message: str) -> str:
        """A message about this program, plain or in JSON, with its files named as in `without_folders`."""
        for file in sorted({origin.file for origin in self.origins}, key=len, reverse=True):
            for written in (str, lambda text: json.dumps(text)[1:-1]):
                old, new = written(file), written(self._short_name(file))
                message = message.replace(f"{old}, line", f"{new}, line")
        return message

    def _short_name(self, file: str) -> str:
        folder, path = Path(self.name).parent, Path(file)
        is_below = path.is_relative_to(folder) and path.is_absolute() == folder.is_absolute()
        return path.relative_to(folder).as_posix() if is_below and ".." not in path.parts else path.name

    def to_json(self) -> str:
        return json.dumps({"text": self.text, "name": self.name, "origins": self.origins})

    @classmethod
    def from_json(cls, text: str) -> Source:
        saved = json.loads(text)
        return cls(saved["text"], saved["name"], tuple(Origin(*origin) for origin in saved["origins"]))


def read_source(path: PathLike, include_paths: Iterable[PathLike] = ()) -> Source:
    """Read a program. Includes are looked for in `include_paths`, then in the program's folder."""
    path = Path(path)
    folders = [*map(Path, include_paths), path.parent]
    return _join(_pieces(_read(path), str(path), folders, (path.resolve(),)), str(path))


def source_from_text(code: str, name: str = "<code>", include_paths: Iterable[PathLike] = ()) -> Source:
    """A program given as a string. Includes are looked for in `include_paths`."""
    text = re.sub(r"\r\n?", "\n", code.removeprefix("\ufeff"))
    return _join(_pieces(text, name, [*map(Path, include_paths)], (Path(name),)), name)


def _read(path: Path) -> str:
    # No encoding takes more than four bytes for a character, or for a byte-order mark.
    most_bytes = 4 * (MAX_LENGTH + 1)
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise SourceError(f"Cannot read the Stan program {path}: {error.strerror}.") from None
    if len(content) > most_bytes or len(text := decode(content, str(path), SourceError)) > MAX_LENGTH:
        raise _too_long(str(path))
    return text


def _too_long(name: str) -> SourceError:
    return SourceError(
        f"{name} is longer than the limit of {MAX_LENGTH:,} characters, includes counted. "
        "Pass long lists of numbers as data."
    )


class _Piece(NamedTuple):
    text: str
    file: str
    line: int


def _pieces(text: str, file: str, folders: list[Path], open_files: tuple[Path, ...]) -> Iterator[_Piece]:
    """The stretches of `text` between its includes, with the included files' stretches in their place."""
    position, line = 0, 1
    for match in _INCLUDE.finditer(text):
        if match.lastgroup is None:
            continue
        yield _Piece(text[position : match.start()], file, line)
        line += text.count("\n", position, match.start())

        path = _find(match[match.lastgroup], folders, f"{file}, line {line}")
        if path.resolve() in open_files:
            cycle = " -> ".join(each.name for each in (*open_files, path))
            raise SourceError(f"{file}, line {line}: {path.name} includes itself ({cycle}).")
        if len(open_files) > MAX_INCLUDE_DEPTH:
            raise SourceError(
                f"{file}, line {line}: includes are nested more than {MAX_INCLUDE_DEPTH} deep. "
                "Include the files from the program itself."
            )
        # The newline ends a comment on the included file's last line.
        included = _read(path).removesuffix("\n") + "\n"
        yield from _pieces(included, str(path), [*folders, path.parent], (*open_files, path.resolve()))

        line += match[0].count("\n")
        position = match.end()
        if text.startswith("\n", position):
            position, line = position + 1, line + 1
    yield _Piece(text[position:], file, line)


def _find(name: str, folders: list[Path], where: str) -> Path:
    for folder in folders:
        if os.path.isfile(folder / name):
            return folder / name
    if os.path.isabs(name) and os.path.isfile(name):
        return Path(name)
    searched = " in " + ", ".join(dict.fromkeys(str(each.resolve()) for each in folders)) if folders else ""
    raise SourceError(
        f"{where}: cannot find the included file '{name}'{searched}. Add its folder to include_paths."
    )


def _join(pieces: Iterable[_Piece], name: str) -> Source:
    texts, origins, offset = [], [], 0
    for piece in pieces:
        texts.append(piece.text)
        origins.append(Origin(offset, piece.file, piece.line))
        offset += len(piece.text)
        if offset > MAX_LENGTH:
            raise _too_long(name)
        # Each include adds two pieces: its own, and the rest of the file that names it.
        if len(texts) > 2 * MAX_INCLUDES + 1:
            raise SourceError(f"{name} has more than {MAX_INCLUDES:,} includes. Join some of the files.")
    return Source("".join(texts), name, tuple(origins))
