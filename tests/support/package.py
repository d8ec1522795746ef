"""The Python package of the source tree, on the installed library that is under test."""

import os
import subprocess
import sys
import textwrap

from .command import ROOT, environment, prefix

os.environ["HALOTILE_PREFIX"] = str(prefix())

import halotile as ht  # noqa: E402

__all__ = ["ht", "python", "start_python"]


def start_python(code, *, interpreter=sys.executable, env=None, **options):
    """Starts a script in an interpreter of its own, with `np` and `ht` imported."""
    script = "import numpy as np, halotile as ht\n" + textwrap.dedent(code)
    changes = {"PYTHONPATH": ROOT / "tools" / "python", **(env or {})}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [interpreter, "-c", script], env=environment(changes), **pipes, **options
    )


def python(code, **options):
    """Runs such a script, which must succeed, and returns what it printed."""
    with start_python(code, **options) as process:
        try:
            printed, complaints = process.communicate(timeout=300)
        finally:
            process.kill()
    assert process.returncode == 0, complaints
    return printed
