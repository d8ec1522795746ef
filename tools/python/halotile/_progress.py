"""A progress bar of one line, which terminals and notebooks both draw over itself."""

import shutil
import sys
import time
from typing import TextIO

WIDEST_BAR = 40


def is_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def is_wanted() -> bool:
    """Whether anyone is watching. In a log file, a bar would only be clutter."""
    return is_notebook() or bool(sys.stderr and sys.stderr.isatty())


class Bar:
    def __init__(self) -> None:
        # A notebook shows standard error in red.
        self._stream: TextIO = sys.stdout if is_notebook() else sys.stderr
        self._drawn = 0
        # The first tile waits for kernels to be built, so the rate counts from a later moment.
        self._first: tuple[float, float, int] | None = None

    def _rate(self, share: float, pixels: int) -> str:
        now = time.monotonic()
        if not self._first:
            self._first = (now, share, pixels) if share else None
            return ""
        then, first_share, first_pixels = self._first
        if share <= first_share or now <= then:
            return ""
        left = round((now - then) * (1 - share) / (share - first_share))
        speed = (pixels - first_pixels) / (now - then) / 1e6
        return f"  {speed:.1f} Mpixel/s  {left // 3600}:{left // 60 % 60:02}:{left % 60:02} left"

    def draw(self, share: float, pixels: int, settled: int, files: int) -> None:
        figures = f"{int(share * 100):3}%" + (f"  {settled}/{files} files" if files > 1 else "")
        figures += self._rate(share, pixels)
        # A line that wrapped could not be drawn over, so the bar shrinks to fit.
        columns = 100 if is_notebook() else shutil.get_terminal_size().columns - 1
        width = max(min(columns - len(figures) - 3, WIDEST_BAR), 0)
        line = f"[{'#' * int(share * width):{width}}] {figures}"[:columns]
        self._stream.write("\r" + line.ljust(self._drawn))
        self._stream.flush()
        self._drawn = len(line)

    def close(self) -> None:
        if self._drawn:
            self._stream.write("\n")
            self._stream.flush()
            self._drawn = 0
