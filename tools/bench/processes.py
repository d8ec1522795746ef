"""Running a process, for its time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
JOBS = HERE / "jobs"
HALOTILE = os.environ.get("HALOTILE", "halotile")


class Failure(Exception):
    pass


@dataclass(order=True)
class Timing:
    seconds: float
    megabytes: float


def execute(*command: object) -> tuple[Timing, str]:
    """Runs a process, and returns its time, its memory and what it printed."""
    with tempfile.NamedTemporaryFile("r") as usage:
        # Under GNU time, because a child's peak memory starts at its parent's.
        words = ["time", "-f%M", "-o", usage.name, *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode:
            lines = done.stderr.strip().splitlines()
            raise Failure(lines[-1] if lines else f"exit status {done.returncode}")
        return Timing(seconds, int(usage.read()) * 1024 / 1e6), done.stdout


def script(name: str, *args: object) -> tuple[Timing, str]:
    return execute(sys.executable, HERE / name, *args)
