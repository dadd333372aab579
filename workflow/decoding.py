"""The bytes of a user's file as text."""

import io

from workflow.errors import WorkflowError

# Given every encoding to choose from, chardet reads a short Western file as Cyrillic or Thai. Windows-1252
# has one character for each byte and ASCII below 128, so even in a file from another code page the
# numbers are right and distinct labels stay distinct.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decode(content: bytes, name: str, error: type[WorkflowError]) -> str:
    """The text of the file `name`, without a byte-order mark, and with every line ending in a newline."""
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    problem = f"{name} is not text in UTF-8, UTF-16 or Windows-1252, or is cut off. Save it again as UTF-8."
    if encoding is None:
        raise error(problem)
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except UnicodeError:
        raise error(problem) from None
