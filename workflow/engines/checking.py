"""Checking a program with the stanc inside stanli, which needs no toolchain."""

from workflow.engines.messages import StancError
from workflow.errors import SourceError
from workflow.language import Source


def check_program(source: Source) -> None:
    """Raise a SourceError in stanc's own words, at the user's file and line, if the program is not valid."""
    from workflow.engines.embedded import library

    if "\0" in source.text:
        # The library takes a C string, and would check only what stands before this character.
        file, line = source.locate(source.text.index("\0"))
        raise SourceError(f"{file}, line {line}: this is a null character. Save the file as UTF-8 text.")
    try:
        library.translate(source.text)
    except library.StanliError as failure:
        # Any other failure is stanli's own, past the checks; the embedded engine reports it if it is used.
        if error := StancError.find(str(failure)):
            raise SourceError(_describe(error, source)) from None


def _describe(error: StancError, source: Source) -> str:
    lines = source.text.split("\n")[: error.line]
    # stanc counts columns in bytes.
    before = lines[-1].encode()[: max(error.column, 0)].decode(errors="ignore")
    file, line = source.locate(sum(len(text) + 1 for text in lines[:-1]) + len(before))
    pointer = " " * len(before.expandtabs()) + "^"
    return (
        f"{file}, line {line}: {error.kind.lower()} error\n"
        f"    {lines[-1].expandtabs()}\n    {pointer}\n{error.words}"
    )
