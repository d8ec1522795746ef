"""The cases of the C unit tests in unit/, as `make check` built them in $HALOTILE_BUILD."""

import os
import subprocess
from pathlib import Path

import pytest

from support import ROOT

FOLDER = Path(os.environ.get("HALOTILE_BUILD", ROOT / "build")) / "tests" / "unit"


def cases():
    programs = [path for path in FOLDER.glob("*") if path.is_file() and os.access(path, os.X_OK)]
    for program in sorted(programs):
        listing = subprocess.run([program, "-l"], capture_output=True, text=True, check=True)
        for case in listing.stdout.replace("# /", "/").splitlines():
            if case.startswith("/"):
                yield pytest.param(program, case, id=case[1:])


CASES = list(cases())


def test_units_are_built():
    assert CASES, f"no unit tests in {FOLDER}: run `make check`, and set HALOTILE_BUILD"


@pytest.mark.sanitize
@pytest.mark.parametrize(("program", "case"), CASES)
def test_unit(program, case):
    done = subprocess.run([program, "-p", case], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"ok 1 {case}" in done.stdout
