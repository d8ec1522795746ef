"""Times halotile beside its peers, file to file, and checks its output.

    python3 tools/bench [JOB...] [options]

It needs GNU time, SciPy and tifffile. The peers are those that this Python has of pyvips, OpenCV,
GDAL, TopoToolbox and CuPy; ndvi and the lzw and jpeg variants need imagecodecs. halotile is timed
as a whole process with its kernels cached, a peer without its interpreter's start and imports.
Memory is the process's peak resident size. Only ratios from one run mean anything.

The variant `deflate` has deflate in and, as is halotile's default, out. Peers write it at level 1.
"""

import shlex
import sys

import machine
import tables
from arguments import make_parser, parse
from processes import Failure
from trials import CATALOGUE, VARIANTS, Result, Trial

PEERS = ["libvips", "opencv", "gdal", "cupy", "topo"]


def describe(result: Result, plain: Result | None, with_input: bool) -> tables.Row:
    """`plain` is the same job on its usual input, if `result` is of a variant."""
    trial, ours, best = result.trial, result.ours, result.best_peer
    row = {"job": trial.job}
    row["input"] = VARIANTS[trial.variant] if with_input else ""
    row["halotile"] = tables.seconds(ours.seconds)
    row["over uncompressed"] = tables.ratio(ours.seconds / plain.ours.seconds) if plain else ""
    row["resident"] = tables.resident(ours)
    row |= dict.fromkeys([*map(machine.title, PEERS), "best peer's memory", "ratio", "size"], "")
    for peer, timing in result.peers.items():
        row[machine.title(peer)] = tables.seconds(timing.seconds)
    if best:
        row["best peer's memory"] = tables.resident(result.peers[best])
        row["ratio"] = tables.ratio(result.peers[best].seconds / ours.seconds, least=1)
        if trial.level:
            row["size"] = tables.ratio(result.sizes["halotile"] / result.sizes[best], most=1.1)
    if result.limit:
        row["limit"] = f"{tables.seconds(result.limit.seconds)}, {result.limit.name}"
        row["over limit"] = tables.ratio(ours.seconds / result.limit.seconds)
    return row


def main() -> int:
    parser = make_parser(__doc__, size=10000, repeat=3)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(CATALOGUE)}; default: all")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all that are there")
    add("--variants", nargs="+", choices=VARIANTS, default=["tiled"], help="default: tiled")
    add("--flags", default="", help="more for `halotile run`, as --flags='--threads 1'")
    add("--no-limits", action="store_true", help="do not measure each job's limit")
    add("--table", default="jobs", help="the table's name in the page; default: %(default)s")
    options = parse(parser)
    if not set(options.jobs) <= set(CATALOGUE):
        parser.error(f"the jobs are {', '.join(CATALOGUE)}")
    rows, raced, status = [], set[str](), 0
    for job in options.jobs or CATALOGUE:
        plain = None
        for variant in options.variants:
            trial = Trial(job, variant, options.size, options.folder, shlex.split(options.flags))
            if obstacle := trial.obstacle():
                print(f"{job} {variant} is skipped: {obstacle}", file=sys.stderr)
                continue
            try:
                result = trial.run(options.peers, options.repeat, not options.no_limits)
            except Failure as failure:
                print(f"{job} {variant} FAILED: {failure}", file=sys.stderr)
                rows.append({"job": job, "input": VARIANTS[variant], "halotile": "**failed**"})
                status = 1
                continue
            rows.append(tables.progress(describe(result, plain, options.variants != ["tiled"])))
            if result.limit:
                parts = {"start": result.limit.start, **result.limit.floors}
                print("   ", *(f"{k} {v:.3f} s " for k, v in parts.items()), file=sys.stderr)
            raced |= set(result.peers)
            if trial.storage == "tiled":
                plain = result
    note = f"Inputs are {tables.dimensions(options.size, options.size)}."
    tables.publish(options.page, machine.table_name(options.table), rows, raced, note)
    return status


if __name__ == "__main__":
    sys.exit(main())
