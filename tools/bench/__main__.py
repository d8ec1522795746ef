"""Times halotile beside its peers, file to file, and checks its output.

    python3 tools/bench [JOB...] [options]

It needs GNU time, SciPy and tifffile. The peers are those that this Python has of pyvips, OpenCV,
GDAL, TopoToolbox and CuPy; ndvi and the lzw and jpeg variants need imagecodecs. halotile is timed
as a whole process with its kernels cached, a peer without its interpreter's start and imports.
Memory is the process's peak resident size. Only ratios from one run mean anything.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

from peers import MODULES, PEERS
from processes import HALOTILE, JOBS, Failure, Timing, execute, script

INPUTS = {
    "sharpen": "photo",
    "blur": "photo",
    "cells": "cells",
    "denoise": "cells",
    "ndvi": "bands",
    "hillshade": "dem",
    "label": "mask",
    "distance": "mask",
    "count": "nuclei",
    "sinks": "pits",
}
WHOLE_IMAGE = ["label", "distance", "count", "sinks"]
VARIANTS = ["tiled", "lzw", "jpeg", "nodata"]
# A peer is not run again if it takes over SLOW seconds and HOPELESS times as long as the best.
SLOW, HOPELESS = 15, 3


@dataclass
class Trial:
    """One job on one input."""

    job: str
    variant: str
    options: argparse.Namespace

    @property
    def source(self) -> Path:
        name = f"{INPUTS[self.job]}-{self.variant}-{self.options.size}.tif"
        return Path(self.options.folder, name)

    @property
    def output(self) -> Path:
        return Path(
            self.options.folder, f"output-{os.getpid()}.{'csv' if self.job == 'count' else 'tif'}"
        )

    def obstacle(self) -> str | None:
        if self.job in WHOLE_IMAGE and self.variant == "nodata":
            return "its check knows no nodata"
        if self.variant == "jpeg" and INPUTS[self.job] != "photo":
            return "JPEG cannot hold its input"
        if (self.job == "ndvi" or self.variant in ("lzw", "jpeg")) and not find_spec("imagecodecs"):
            return "this Python has no imagecodecs"
        return None

    def peers(self) -> list[str]:
        return [
            peer
            for peer in self.options.peers
            if peer == "cp" or ((peer, self.job) in PEERS and find_spec(MODULES[peer]))
        ]

    def time(self, tool: str) -> Timing:
        self.output.unlink(missing_ok=True)
        if tool == "cp":
            return execute("cp", "--reflink=never", self.source, self.output)[0]
        if tool == "halotile":
            command = [self.options.halotile, "run", "-q", JOBS / f"{self.job}.ini"]
            flags = shlex.split(self.options.flags)
            return execute(*command, self.source, "-o", self.output, *flags)[0]
        whole, printed = script("peers.py", tool, self.job, self.source, self.output)
        return Timing(float(printed.split()[-1]), whole.megabytes)

    def run(self) -> dict[str, Timing]:
        """Each tool's best time and highest memory. They take turns, as a machine's pace drifts."""
        if not self.source.exists():
            script("inputs.py", INPUTS[self.job], self.variant, self.options.size, self.source)
        self.time("halotile")
        script(
            "verify_whole.py" if self.job in WHOLE_IMAGE else "verify.py",
            self.job,
            self.source,
            self.output,
        )
        tools = ["halotile", *self.peers()]
        best: dict[str, Timing] = {}
        for _ in range(self.options.repeat):
            for tool in list(tools):
                try:
                    new = self.time(tool)
                except Failure as failure:
                    if tool == "halotile":
                        raise
                    print(f"{self.job} {self.variant}: {tool} failed: {failure}")
                    tools.remove(tool)
                    continue
                old = best.get(tool, new)
                best[tool] = Timing(
                    min(old.seconds, new.seconds), max(old.megabytes, new.megabytes)
                )
            limit = HOPELESS * (best_peer(best) or 0)
            tools = [t for t in tools if t not in MODULES or best[t].seconds <= max(limit, SLOW)]
        return best


def best_peer(timings: dict[str, Timing]) -> float | None:
    return min((timings[tool].seconds for tool in timings if tool in MODULES), default=None)


def show(trial: Trial, timings: dict[str, Timing]) -> None:
    to_beat = best_peer(timings)
    for tool, timing in timings.items():
        line = f"{trial.job:10}{trial.variant:8}{tool:9}"
        line += f"{timing.seconds:8.3f} s{timing.megabytes:7.0f} MB"
        if tool == "halotile":
            line += "  output checked"
            line += f", {to_beat / timing.seconds:.2f}x the best peer's speed" if to_beat else ""
        print(line, flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tools/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, peers = parser.add_argument, [*MODULES, "cp"]
    add("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(INPUTS)}; default: all")
    add("--size", type=int, default=10000, help="an input's side in pixels; default: 10000")
    add("--repeat", type=int, default=3, help="take the best of this many runs; default: 3")
    add("--peers", nargs="*", choices=peers, default=peers, help="default: all that are there")
    add("--variants", nargs="+", choices=VARIANTS, default=["tiled"], help="default: tiled")
    add("--flags", default="", help="more for `halotile run`, as --flags='--device cpu'")
    add("--halotile", default=HALOTILE, help="the command to time")
    add("--folder", default="/dev/shm/halotile-bench", help="keeps inputs; default: %(default)s")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args()
    if not set(options.jobs) <= set(INPUTS):
        parser.error(f"the jobs are {', '.join(INPUTS)}")
    if options.size < 256 or options.repeat < 1:
        parser.error("--size is at least 256, and --repeat at least 1")
    if not shutil.which(options.halotile):
        parser.error(f"there is no command '{options.halotile}'; name it with --halotile")
    return options


def main() -> int:
    options = parse_arguments()
    Path(options.folder).mkdir(parents=True, exist_ok=True)
    cores = len(os.sched_getaffinity(0))
    print(f"{options.size} x {options.size}, {cores} cores, best of {options.repeat}")
    results, status = [], 0
    for trial in (Trial(j, v, options) for j in options.jobs or INPUTS for v in options.variants):
        if trial.obstacle():
            print(f"{trial.job:10}{trial.variant:8}skipped: {trial.obstacle()}")
            continue
        try:
            timings = trial.run()
        except Failure as failure:
            print(f"{trial.job:10}{trial.variant:8}FAILED: {failure}")
            status = 1
            continue
        finally:
            trial.output.unlink(missing_ok=True)
        show(trial, timings)
        context = {"job": trial.job, "variant": trial.variant, "size": options.size}
        results += [{**context, "tool": tool, **asdict(timings[tool])} for tool in timings]
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")
    print(f"The inputs stay in {options.folder}")
    return status


if __name__ == "__main__":
    sys.exit(main())
