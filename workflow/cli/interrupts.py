"""Ending a command on Ctrl-C, `kill` or a closed terminal, with no process or scratch file left."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# A shell reports an end by a signal as this plus the signal's number.
SIGNALLED = 128
ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
CALLERS_OF_STANLI = ("workflow.engines.embedded.library", "workflow.engines.embedded.sampler")
SECONDS_OF_GRACE = 0.5
SHOW_CURSOR = "\x1b[?25h"


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Signals that would end the process on the spot unwind it instead, as Ctrl-C does."""
    with ExitStack() as undo:
        for ending in ENDINGS:
            # nohup has us ignore one of them.
            if signal.getsignal(ending) == signal.SIG_DFL:
                signal.signal(ending, lambda number, _: sys.exit(SIGNALLED + number))
                undo.callback(signal.signal, ending, signal.SIG_DFL)
        heard, told = socket.socketpair()
        undo.enter_context(told).setblocking(False)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(told.fileno()))
        threading.Thread(target=_leave_if_stuck, args=(heard,), daemon=True).start()
        yield


def _leave_if_stuck(heard: socket.socket) -> None:
    """Python handles a signal only when stanli returns, which in an endless loop is never.

    stanli starts no process and writes no file, so there is nothing to clean up after it.
    """
    with heard:
        while (received := heard.recv(1)) and received[0] not in (signal.SIGINT, *ENDINGS):
            pass
    if not received:
        return
    time.sleep(SECONDS_OF_GRACE)
    if any(frame.f_globals.get("__name__") in CALLERS_OF_STANLI for frame in sys._current_frames().values()):
        if sys.stderr.isatty():
            # The progress bars have hidden it.
            print(SHOW_CURSOR, file=sys.stderr, flush=True)
        os._exit(SIGNALLED + received[0])
