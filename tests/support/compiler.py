"""Building C against the installed headers, as a user would."""

import os
import shlex
import subprocess
from pathlib import Path

from .command import prefix


def compile_c(source, output, *flags):
    """Compiles and links `source`, a Path or C text, into `output`, and returns that."""
    output = Path(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(source, Path):
        text, source = source, output.with_suffix(".c")
        source.write_text(text)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    strict = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{prefix() / 'include'}"]
    command = [*compiler, *strict, source, "-o", output, *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return output


def build_plugin(source, folder, *flags, name=None):
    """Builds FOLDER/NAME.so from a Path or C text. Returns the folder, for --plugin-dir."""
    name = name or (source.stem if isinstance(source, Path) else "plugin")
    return compile_c(source, Path(folder) / f"{name}.so", "-shared", "-fPIC", *flags, "-lm").parent
