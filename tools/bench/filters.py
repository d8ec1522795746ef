"""Times each filter beside the fastest peer that has it, file to file, and checks its output.

    python3 tools/bench/filters.py [FILTER...] [--size N]

halotile is timed as a whole process with its kernels cached, and a peer inside this one. The output
is compared with that of each peer, or with a reference where the peers compute something a little
different. It needs the peers that docs/performance.md names. --size is a multiple of 1,000.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import tifffile

import inputs
import machine
import tables
from arguments import make_parser, parse
from filter_jobs import JOBS, Job
from filter_peers import Run
from peers import Output
from processes import HALOTILE, Failure, Timing, clock, execute, halotile, race, remove, steps

LEAST_RATIO = 1.3
LEAST_SIDE = 500
FAILED = "**failed:**"
# These import or compile code at its first use, so they first run on a corner of the input.
LAZY = ["skimage", "pyflwdir"]


def time_peer(run: Run, sources: list[Path], output: Path) -> Timing:
    remove(output)
    return clock(lambda: run(list(map(str, sources)), Output(str(output))))


def find_fault(job: Job, source: Path, outputs: dict[str, Path]) -> str | None:
    ours = tifffile.imread(outputs["halotile"])
    if job.check.reference:
        return job.check.fault_by_reference(ours, tifffile.imread(source))
    before = tifffile.imread(source) if job.check.changed else None
    for peer in filter(outputs.__contains__, job.peers):
        if fault := job.check.fault(ours, tifffile.imread(outputs[peer]), before):
            return f"beside {machine.title(peer)}, {fault}"
    return None


def measure(job: Job, side: int, repeat: int, kept: Path, folder: Path) -> tables.Row:
    """Inputs are in the folder `kept`, and outputs go to `folder`."""
    peers = {name: run for name, run in job.peers.items() if machine.has(name)}
    if not peers:
        raise Failure(f"this Python lacks {' and '.join(map(machine.title, job.peers))}")
    names = [job.input, job.second] if job.second else [job.input]
    sources = [inputs.fetch(name, job.variant, side, kept) for name in names]
    files = [f"{job.second} file='{sources[1]}'"] if job.second else []
    outputs = {tool: folder / f"{tool}.tif" for tool in ["halotile", *peers]}
    runs = {
        "halotile": partial(halotile, outputs["halotile"], *steps(*files, job.step), sources[0])
    }
    runs["halotile"]()  # This builds the kernels.
    for name, run in peers.items():
        if name in LAZY:
            time_peer(
                run, [inputs.fetch(each, "corner", side, kept) for each in names], outputs[name]
            )
        runs[name] = partial(time_peer, run, sources, outputs[name])
    best = race(runs, repeat, slow=1)
    fault = find_fault(job, sources[0], outputs)
    ours, fastest = best["halotile"].seconds, min(peers, key=best.__getitem__)
    return {
        "Mpixel/s": tables.figure(side**2 / 1e6 / ours),
        "fastest peer": machine.title(fastest),
        "its Mpixel/s": tables.figure(side**2 / 1e6 / best[fastest].seconds),
        "ratio": tables.ratio(best[fastest].seconds / ours, least=LEAST_RATIO),
        "output": f"{FAILED} {fault}" if fault else str(job.check),
    }


def filters_without_a_job() -> list[str]:
    listed = json.loads(execute(HALOTILE, "filters", "--json")[1])["filters"]
    return sorted({each["name"] for each in listed} - {job.filter for job in JOBS})


def main() -> int:
    parser = make_parser(__doc__, size=10000, repeat=2)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="default: all")
    options = parse(parser, size=1000)
    if unknown := set(options.filters) - {job.filter for job in JOBS}:
        parser.error(f"there is no job for {min(unknown)}")
    if options.size % 1000:
        parser.error("--size is a multiple of 1000")
    jobs = [job for job in JOBS if not options.filters or job.filter in options.filters]
    rows = []
    for job in jobs:
        side = max(options.size // job.shrink, LEAST_SIDE)
        variant = "" if job.variant == "tiled" else f" {job.variant}"
        row = {"step": f"`{job.step}`", "input": f"{job.input}{variant} {side}"}
        try:
            with tempfile.TemporaryDirectory(dir=options.folder) as folder:
                row |= measure(job, side, options.repeat, options.folder, Path(folder))
        except Failure as failure:
            row["output"] = f"{FAILED} {failure}"
        rows.append(tables.progress(row))
    notes = [f"Ratios under {LEAST_RATIO} are bold."]
    if missing := filters_without_a_job():
        notes.append(f"These filters have no benchmark: {', '.join(missing)}.")
    peers = {peer for job in jobs for peer in job.peers if machine.has(peer)}
    tables.publish(options.page, "filters", rows, peers, " ".join(notes))
    return any(row["output"].startswith(FAILED) for row in rows)


if __name__ == "__main__":
    sys.exit(main())
