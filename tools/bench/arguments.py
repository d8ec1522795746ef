"""The options that all benchmarks share."""

import argparse
import shutil
from pathlib import Path

from processes import HALOTILE


def make_parser(
    description: str | None, size: int | None = None, repeat: int | None = None
) -> argparse.ArgumentParser:
    """`size` and `repeat` are the defaults of the options of those names, if there are any."""
    parser = argparse.ArgumentParser(
        description=description,
        epilog="HALOTILE in the environment names the command to time.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, default = parser.add_argument, "; default: %(default)s"
    if size:
        add("--size", type=int, default=size, help="an input's side in pixels" + default)
    if repeat:
        add("--repeat", type=int, default=repeat, help="take the best of this many runs" + default)
    add("--folder", type=Path, default="/dev/shm/halotile-bench", help="keeps inputs" + default)
    use = parser.add_mutually_exclusive_group().add_argument
    use("--page", type=Path, help="write the tables into this copy of docs/performance.md")
    use("--quick", action="store_true", help="run once at tiny sizes, to see that all works")
    return parser


def parse(parser: argparse.ArgumentParser, **quick: object) -> argparse.Namespace:
    """`quick` has the defaults that --quick changes."""
    if parser.parse_args().quick:
        parser.set_defaults(size=768, repeat=1)
        parser.set_defaults(**quick)
    options = parser.parse_args()
    if getattr(options, "size", 256) < 256 or getattr(options, "repeat", 1) < 1:
        parser.error("--size is at least 256, and --repeat at least 1")
    if options.page and not options.page.is_file():
        parser.error(f"there is no page {options.page}")
    if not shutil.which(HALOTILE):
        parser.error(f"there is no command '{HALOTILE}'; name it with HALOTILE in the environment")
    options.folder.mkdir(parents=True, exist_ok=True)
    return options
