"""Putting pocl/lazy_builtins.c in front of PoCL, which takes a second off each program's build."""

import hashlib
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from .command import ROOT

VENDORS = Path("/etc/OpenCL/vendors")
SOURCE = ROOT / "tests" / "pocl" / "lazy_builtins.c"
# Debian 12's, the only ones that the source has been tried with.
POCL, LLVM = "libpocl.so.2.10.0", "libLLVM-15.so.1"


def quick_vendors():
    """A folder for OCL_ICD_VENDORS with this machine's drivers, or None if its PoCL is another."""
    drivers = {path.name: path.read_text().strip() for path in sorted(VENDORS.glob("*.icd"))}
    if drivers.get("pocl.icd") != POCL or platform.machine() != "x86_64":
        return None
    key = hashlib.sha256(f"{ROOT}{drivers}{SOURCE.read_text()}".encode()).hexdigest()[:12]
    folder = ROOT / "build-cache" / f"vendors-{key}"
    if not folder.is_dir():
        folder.parent.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-Wl,--no-as-needed,--no-undefined"]
        subprocess.run(
            ["cc", SOURCE, "-o", draft / "pocl.so", *flags, f"-l:{POCL}", f"-l:{LLVM}"], check=True
        )
        for name, library in {**drivers, "pocl.icd": folder / "pocl.so"}.items():
            (draft / name).write_text(f"{library}\n")
        shutil.move(draft, folder)
    return folder
