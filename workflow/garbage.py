"""Python's collector of reference cycles, in the processes that are ours alone."""

import atexit
import gc

OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_garbage_rarely() -> None:
    """The libraries' own objects never die, yet searching them takes a third of a short run."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # Python would search them several times more as it ends.
    atexit.register(gc.freeze)
