"""Runs a pipeline from files to files, as the command does."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import _calls, _context, _library, _progress
from ._context import Context, PathName, Storage, path_of, paths_of, whole_number
from ._errors import ArgumentError, Error, ParameterError
from ._library import Gauge, encode
from ._pipeline import Keys, Pipeline, PipelineLike, script_of
from ._report import Outcome, Report, outcome_of

MOST_QUOTED_FAILURES = 3


class _Ledger:
    """Collects the outcomes, which the library tells from its own threads, and shows progress."""

    def __init__(self, progress: bool | Callable[[float], object]) -> None:
        self._outcomes: dict[int, Outcome] = {}
        self._settled = 0
        self._bar = _progress.Bar() if progress and not callable(progress) else None
        self._listener = progress if callable(progress) else None

    def enter(self, _user: object, told: Any) -> None:
        outcome = self._outcomes[told[0].index] = outcome_of(told[0])
        self._settled += outcome.status != "pending"

    def outcomes(self) -> list[Outcome]:
        return list(self._outcomes.values())

    def show(self, gauge: Gauge) -> None:
        if self._bar:
            self._bar.draw(gauge.share, gauge.pixels, self._settled, len(self._outcomes))
        if self._listener:
            self._listener(gauge.share)

    def close(self) -> None:
        if self._bar:
            self._bar.close()


def _shard_of(shard: Any) -> tuple[int, int]:
    if shard is None:
        return 0, 0
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise ArgumentError(f"shard = {shard!r}: give (i, n), with i from 0 to n - 1")
    count = whole_number("the number of shards", shard[1], 1)
    return whole_number("shard", shard[0], 0, count - 1), count


def _listed_in(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            lines = file.read().removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError as cause:
        raise ParameterError(f"files_from = {path!r}: {cause.strerror}") from None
    return [os.fsdecode(line) for line in lines if line.strip()]


@contextlib.contextmanager
def _printing_details() -> Iterator[None]:
    handler, level = logging.StreamHandler(), _calls.logger.level
    _calls.logger.addHandler(handler)
    _calls.logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        _calls.logger.setLevel(level)
        _calls.logger.removeHandler(handler)


def _add_outcomes(error: Error, outcomes: list[Outcome]) -> None:
    """For a batch the library only counts the failures, so the first few are quoted."""
    error.outcomes = tuple(outcomes)
    causes = [each.error for each in outcomes if each.error and each.error != str(error)]
    error.args = ("\n".join([str(error), *causes[:MOST_QUOTED_FAILURES]]),)


def run(
    pipeline: PipelineLike,
    input: PathName | Iterable[PathName],
    output: PathName,
    *,
    set: Keys | None = None,
    source: Keys | None = None,
    overwrite: bool = False,
    resume: bool = False,
    sync: bool = False,
    include: str | Iterable[str] = (),
    files_from: PathName | None = None,
    ending: str | None = None,
    shard: tuple[int, int] | None = None,
    report: PathName | None = None,
    trace: PathName | None = None,
    progress: bool | Callable[[float], object] | None = None,
    quiet: bool = False,
    verbose: bool = False,
    device: str | int | None = None,
    memory: str | int | None = None,
    device_memory: str | int | None = None,
    threads: int | None = None,
    tile: int | tuple[int, int] | None = None,
    storage: Storage | None = None,
    tmp_dir: PathName | None = None,
    plugin_dirs: PathName | Iterable[PathName] | None = None,
) -> list[Outcome]:
    """Run a pipeline from files to files, as `halotile run` does.

    Parameters
    ----------
    pipeline : str, path or list of str
        The text of a pipeline, its file, a recipe's name, or steps such as "gaussian sigma=2".
    input : path or list of paths
        A file, a folder or a URL, or any number of them.
    output : path
        A file. For a folder or a list of inputs it is a folder, unless the pipeline joins them or
        the name ends in .csv.
    set : dict
        Overrides keys of the pipeline, as {"output.compression": "zstd"}.
    source : dict
        Keys of `[source]`, as {"join": "z"}.
    overwrite, resume, sync : bool
        Replace existing outputs; skip those that are up to date; wait until each is on the disk.
    include : str or list of str
        Globs that choose among a folder's files.
    files_from : path
        A file that lists further inputs, one on each line.
    ending : str
        The format of a batch's outputs, as ".zarr".
    shard : (i, n)
        Do part i of n of a batch, counted from 0.
    report, trace : path
        JSON files for each file's outcome, and for a timeline that Perfetto shows.
    progress : bool or function
        Whether to draw a bar; by default, in a terminal or a notebook. A function is called ten
        times a second with the share that is done, and cancels the run by raising.
    quiet, verbose : bool
        Show no bar and no warnings; print details.
    device, memory, device_memory, threads, tile, storage, tmp_dir, plugin_dirs
        As in `configure`, for this run alone.

    Returns
    -------
    list of Outcome
        One for each input.

    Raises
    ------
    Error
        If any file failed, once all the others are done. Its `outcomes` lists them all.
    """
    settings = _context.defaults().changed(
        device=device,
        memory=memory,
        device_memory=device_memory,
        threads=threads,
        tile=tile,
        storage=storage,
        tmp_dir=tmp_dir,
        plugin_dirs=plugin_dirs,
    )
    listing = None if files_from is None else path_of("files_from", files_from)
    inputs = paths_of("input", input) + ([] if listing is None else _listed_in(listing))
    target = path_of("output", output)
    timeline = None if trace is None else path_of("trace", trace)
    if not inputs or not target:
        raise ParameterError(f"{'output' if inputs else 'input'} names no file")
    others = [*inputs, target, *filter(None, [listing, timeline])]
    record = None if report is None else Report(path_of("report", report), others)
    if record and record.lies_in(target):
        target = os.path.join(target, "")

    ledger = _Ledger(_progress.is_wanted() and not quiet if progress is None else progress)
    part, parts = _shard_of(shard)
    batch = _library.BatchOptions(
        include=_library.text_list(paths_of("include", include)) if include else None,
        shard=part,
        shards=parts,
        resume=resume,
        outcome=_library.OutcomeFunction(ledger.enter),
        list=None if listing is None else encode(listing),
        # A list gives a folder, even on the day when it has one entry.
        prefer_folder=listing is not None or not isinstance(input, str | bytes | os.PathLike),
        ending=None if ending is None else encode(path_of("ending", ending)),
    )

    def work(gauge: Gauge) -> Gauge:
        with contextlib.ExitStack() as closing:
            context = Context(settings, timeline) if timeline else _context.context_for(settings)
            if timeline:
                closing.callback(context.close)  # which writes the trace's last events
            checked = Pipeline(context, script_of(context, pipeline, set, source))
            closing.callback(checked.close)
            paths = _library.text_list(inputs), encode(target)
            options = _library.run_options(gauge, overwrite=overwrite, sync=sync)
            _library.call("ht_run_batch", checked.handle, *paths, batch, options)
        return gauge

    with _printing_details() if verbose else contextlib.nullcontext():
        return _perform(work, ledger, record, quiet)


def _perform(
    work: Callable[[Gauge], Gauge], ledger: _Ledger, record: Report | None, quiet: bool
) -> list[Outcome]:
    # A report that cannot be written shows at once, and a killed run leaves no earlier one.
    stopped: str | None = "still running, or killed"
    if record:
        record.write([], stopped)
    try:
        gauge = _calls.perform(work, ledger.show, quiet)
        ledger.show(Gauge(1, gauge.pixels))
        stopped = None
    except Error as error:
        outcomes = ledger.outcomes()
        is_settled = outcomes and all(each.status != "pending" for each in outcomes)
        stopped = None if is_settled and any(each.error for each in outcomes) else str(error)
        _add_outcomes(error, outcomes)
        raise
    except BaseException as interruption:
        stopped = f"stopped by {type(interruption).__name__}"
        raise
    finally:
        ledger.close()
        if record:
            record.write(ledger.outcomes(), stopped)
    return ledger.outcomes()
