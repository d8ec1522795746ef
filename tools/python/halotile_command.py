"""The `halotile` command of a Python environment: it starts the program that the package holds.

It lies outside the package, so that it need not wait for NumPy to be imported.
"""

import os
import signal
import sys


def main() -> None:
    own = os.path.join(os.path.dirname(__file__), "halotile", "prefix")
    program = os.path.join(os.environ.get("HALOTILE_PREFIX") or own, "bin", "halotile")
    # Python ignores these two, and a new program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execv(program, ["halotile", *sys.argv[1:]])
    except OSError as cause:
        sys.exit(f"halotile: cannot start {program}: {cause.strerror}")
