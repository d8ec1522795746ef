"""Runs the library's calls on helper threads, so that Ctrl-C is never kept waiting.

Python raises KeyboardInterrupt only between its own instructions, and a driver's compiler cannot be
stopped. So the caller only waits. If it is interrupted it cancels the work, which ends at the next
tile, or else on its own once the compiler is through. The work holds on to its arrays until then.
"""

import atexit
import collections
import contextlib
import logging
import os
import queue
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Generic, TypeVar

from . import _library
from ._errors import Error, HalotileWarning
from ._library import Gauge

T = TypeVar("T")

POLL_SECONDS = 0.1
GRACE_SECONDS = 0.5
logger = logging.getLogger("halotile")


class _Task(Generic[T]):
    result: T

    def __init__(self, work: Callable[[Gauge], T]) -> None:
        self.work = work
        self.gauge = Gauge()
        self.error: BaseException | None = None
        self.warnings: list[str] = []
        self.ended = threading.Event()


_Inbox = queue.SimpleQueue[_Task[object]]
_idle: list[_Inbox] = []
_busy: set[_Task[object]] = set()
_this_thread = threading.local()
# The warnings of other threads, such as those of a batch. The next caller to look takes them.
_unclaimed: collections.deque[str] = collections.deque()


def _hear(_user: object, level: int, text: bytes) -> None:
    if level == _library.WARNING:
        getattr(_this_thread, "warnings", _unclaimed).append(_library.decode(text))
    elif logger.isEnabledFor(logging.INFO):
        logger.info("%s", _library.decode(text))


message_function = _library.MessageFunction(_hear)


def _serve(inbox: _Inbox) -> None:
    # A terminal sends Ctrl-C to the linker that PoCL starts too, and PoCL aborts the process if
    # that fails. The driver's threads and their children inherit this mask.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    while True:
        task = inbox.get()
        _busy.add(task)
        _this_thread.warnings = task.warnings
        try:
            task.result = task.work(task.gauge)
        except BaseException as error:
            task.error = error
        _busy.discard(task)
        _idle.append(inbox)
        # An idle thread must not keep the last call's arrays alive.
        ended = task.ended
        del task
        ended.set()


def _idle_inbox() -> _Inbox:
    try:
        return _idle.pop()
    except IndexError:
        inbox: _Inbox = queue.SimpleQueue()
        threading.Thread(target=_serve, args=[inbox], name="halotile", daemon=True).start()
        return inbox


def give_warnings(texts: list[str], quiet: bool = False) -> None:
    """Gives these and the unclaimed ones. Each points at the line that called the package."""
    while _unclaimed:
        with contextlib.suppress(IndexError):  # another thread may have taken the last
            texts.append(_unclaimed.popleft())
    if quiet or not texts:
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for text in texts:
        warnings.warn(text, HalotileWarning, stacklevel=level)


def perform(
    work: Callable[[Gauge], T], watch: Callable[[Gauge], None] | None = None, quiet: bool = False
) -> T:
    """Returns or raises what `work` does. `watch` is called on this thread while it waits."""
    task = _Task(work)
    try:
        _idle_inbox().put(task)  # type: ignore[arg-type]
        while not task.ended.wait(POLL_SECONDS):
            if watch:
                watch(task.gauge)
    except BaseException:
        task.gauge.cancel = 1
        task.ended.wait(GRACE_SECONDS)
        raise
    give_warnings(task.warnings, quiet)
    if task.error:
        if isinstance(task.error, Error):
            task.error.__traceback__ = None  # its message says all, and these frames nothing
        try:
            raise task.error
        finally:
            task.error = None  # its traceback would otherwise hold the arrays in a cycle
    return task.result


@atexit.register
def _finish() -> None:
    """A run must remove its temporary files, and a compiler would crash if the process ended."""
    for task in list(_busy):
        task.gauge.cancel = 1
    for task in list(_busy):
        task.ended.wait()


def _forget_threads() -> None:
    _idle.clear()
    _busy.clear()


os.register_at_fork(after_in_child=_forget_threads)
