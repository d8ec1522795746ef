"""Running the installed command."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("HALOTILE_CORPUS", ROOT.parent / "shared" / "corpus"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "halotile-tests"

# A driver's compiler writes this to standard error by itself.
COMPILER_COUNT = re.compile(r"\d+ errors? generated\.")

# Shared memory and loopback alone, and no word from mpirun itself.
MPIRUN = shlex.split(
    "mpirun -q --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
    "--mca btl self,vader --mca oob_tcp_if_include lo --mca plm isolated"
)


def executable():
    path = shutil.which(os.environ.get("HALOTILE", "halotile"))
    assert path, "install halotile, and put it on PATH or name it in HALOTILE"
    return Path(path).resolve()


def prefix():
    """Where the command under test is installed."""
    return executable().parent.parent


def has_module(name):
    """Whether the copy under test was built with this module of core/modules."""
    return any(prefix().glob(f"lib*/**/modules/{name}.so"))


def command_line(args):
    """HALOTILE_WRAPPER is a command to run it under, such as oclgrind."""
    wrapper = shlex.split(os.environ.get("HALOTILE_WRAPPER", ""))
    return [*wrapper, str(executable()), *map(str, args)]


def environment(changes):
    merged = {**os.environ, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def environment_for(args, changes):
    """PoCL compiles a program twice to store it, unless its kernels are called directly. A test's
    few runs never earn that back, so those that go through the driver have halotile's cache off."""
    through_driver = "images" in args or "opencl.so" in str((changes or {}).get("LD_PRELOAD"))
    return environment(
        {"HALOTILE_CACHE_DIR": os.devnull} | (changes or {}) if through_driver else changes
    )


def start(*args, env=None, **options):
    """Starts the command and returns its Popen."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen(command_line(args), env=environment_for(args, env), **options)


def run(*args, env=None, **options):
    """Runs the command and checks nothing. `env` holds changes, where None removes a variable;
    other options go to subprocess.run."""
    options = {"capture_output": True, "text": True, "timeout": 300, **options}
    return subprocess.run(
        command_line(args), env=environment_for(args, env), check=False, **options
    )


def halotile(*args, says=None, **options):
    """Runs the command, which must succeed. Its standard error must be empty, or else match the
    regular expression `says`."""
    done = run(*args, **options)
    assert done.returncode == 0, done.stderr
    if says is None:
        assert done.stderr == "", done.stderr
    else:
        assert re.search(says, done.stderr), done.stderr
    return done


def peak_bytes(*args, **options):
    """Runs the command, and returns the most memory that it had resident. GNU time starts it,
    because a child of this process would be charged with the memory of its parent."""
    with tempfile.NamedTemporaryFile("r") as report:
        command = ["time", "-f", "%M", "-o", report.name, *command_line(args)]
        subprocess.run(command, check=True, **options)
        return int(report.read()) * 1024


def halotile_json(*args, **options):
    """Runs a command with --json and returns its report."""
    return json.loads(halotile(*args, "--json", **options).stdout)


def plan_refusal(*args):
    """The message with which `halotile plan` refuses, or None if it would not. It builds no kernel:
    with no driver, a command that is right in all else stops when it looks for one."""
    with tempfile.TemporaryDirectory() as no_drivers:
        done = run("plan", *args, env={"OCL_ICD_VENDORS": no_drivers, "OCL_ICD_FILENAMES": None})
    assert done.returncode in (0, 2) or "no OpenCL driver" in done.stderr, done.stderr
    return done.stderr if done.returncode == 2 else None


def fails(status, *args, **options):
    """Runs the command, which must end with `status` and one line of message. Returns that."""
    done = run(*args, **options)
    assert done.returncode == status, done.stderr
    lines = [line for line in done.stderr.splitlines() if not COMPILER_COUNT.fullmatch(line)]
    assert len(lines) == 1, done.stderr
    return lines[0]
