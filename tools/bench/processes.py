"""Running processes, for their time and memory."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
JOBS = HERE / "jobs"
HALOTILE = os.environ.get("HALOTILE", "halotile")
CORES = len(os.sched_getaffinity(0))
# Processes get this copy, because importing some builds of OpenCV points OpenCL at other drivers.
ENVIRONMENT = dict(os.environ)
HOPELESS = 2


class Failure(Exception):
    """A process failed, or cannot be run."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


@dataclass(order=True)
class Timing:
    seconds: float
    megabytes: float = 0


def execute(*command: object) -> tuple[Timing, str]:
    """Runs a process, and returns its time, its memory and what it printed."""
    with tempfile.NamedTemporaryFile("r") as usage:
        # Under GNU time, because a child's peak memory starts at its parent's.
        words = ["time", "-f%M", "-o", usage.name, *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(words, capture_output=True, text=True, check=False, env=ENVIRONMENT)
        seconds = time.perf_counter() - start
        if done.returncode:
            lines = done.stderr.strip().splitlines()
            raise Failure(lines[-1] if lines else f"exit status {done.returncode}", done.returncode)
        return Timing(seconds, int(usage.read()) * 1024 / 1e6), done.stdout


def script(name: str, *args: object) -> tuple[Timing, str]:
    return execute(sys.executable, HERE / name, *args)


def remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


def produce(output: Path, *command: object) -> Timing:
    """Times a command that writes `output`. Deleting the last one is not timed."""
    remove(output)
    return execute(*command)[0]


def halotile(output: Path, *arguments: object) -> Timing:
    return produce(output, HALOTILE, "run", "-q", *arguments, "-o", output)


def peer_script(output: Path, name: str, *args: object) -> Timing:
    """Runs a script that writes `output` and prints the seconds that it took without its start."""
    remove(output)
    whole, printed = script(name, *args)
    return Timing(float(printed.split()[-1]), whole.megabytes)


def steps(*texts: str) -> list[str]:
    """The arguments that give halotile these steps."""
    return [word for text in texts for word in ("-e", text)]


def gdal_program(name: str) -> str:
    """The program that belongs to this Python's GDAL, or else the one on PATH."""
    return shutil.which(name, path=Path(sys.executable).parent) or name


def clock(work: Callable[[], object]) -> Timing:
    """Times work inside this process."""
    start = time.perf_counter()
    work()
    return Timing(time.perf_counter() - start)


def race(
    contenders: Mapping[str, Callable[[], Timing]], repeat: int, slow: float = 4
) -> dict[str, Timing]:
    """Each one's best time and highest memory. They take turns, as a machine's pace drifts.

    One that takes over `slow` seconds and HOPELESS times as long as the best is not run again.
    """
    best = {name: run() for name, run in contenders.items()}
    for _ in range(repeat - 1):
        longest = max(slow, HOPELESS * min(best.values()).seconds)
        for name, old in best.items():
            if old.seconds <= longest:
                new = contenders[name]()
                best[name] = Timing(
                    min(old.seconds, new.seconds), max(old.megabytes, new.megabytes)
                )
    return best
