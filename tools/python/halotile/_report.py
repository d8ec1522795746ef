"""What became of each file of a run, and the JSON report of that."""

import dataclasses
import json
import os
import shutil
import tempfile
import time
import urllib.parse
from typing import Any

from . import _library
from ._errors import Error, ParameterError


@dataclasses.dataclass(frozen=True)
class Outcome:
    """What became of one input of `halotile.run`. `pandas.DataFrame` takes a list of them.

    Attributes
    ----------
    status : {"done", "skipped", "failed", "pending"}
        A file is skipped if its outputs were up to date, and pending if the run stopped before it.
    joined : int
        0, or how many files were joined into one image.
    chosen : list of dict
        The values that steps chose, such as a threshold, each with its "step", "name" and "value".
    """

    __module__ = "halotile"
    input: str
    output: str
    status: str
    seconds: float
    error: str | None
    warnings: tuple[str, ...]
    joined: int
    chosen: list[dict[str, Any]] = dataclasses.field(hash=False)


def outcome_of(told: _library.FileOutcome) -> Outcome:
    return Outcome(
        os.fsdecode(told.input),
        os.fsdecode(told.output),
        _library.FILE_STATES[told.state],
        told.seconds,
        _library.decode(told.error[0].message) if told.error else None,
        tuple(map(_library.decode, _library.until_null(told.warnings))),
        told.joined,
        json.loads(told.chosen),
    )


def _row(outcome: Outcome) -> dict[str, Any]:
    """JSON holds only UTF-8, and a file's name may be any bytes."""
    row = dataclasses.asdict(outcome)
    for key in ("input", "output"):
        name = os.fsencode(row[key])
        row[key] = _library.decode(name)
        if row[key].encode() != name:
            row[f"{key}_escaped"] = urllib.parse.quote(name)
    if not outcome.joined:
        del row["joined"]
    return row


class Report:
    """A file in the format of the command's --report. It replaces only an earlier report."""

    def __init__(self, path: str, others: list[str]) -> None:
        """`others` are the paths that the run reads or writes."""
        self._path, self._started = os.path.realpath(path), time.monotonic()
        if not path.endswith(".json") or any(self._path == os.path.realpath(p) for p in others):
            raise ParameterError(f"report = {path!r}: give a name of its own that ends in .json")
        if os.path.exists(self._path) and not self._may_replace():
            raise ParameterError(f"report = {path!r}: it exists, and is no earlier report")

    def _may_replace(self) -> bool:
        if not os.path.isfile(self._path):
            return False
        try:
            with open(self._path, "rb") as file:
                text = file.read()
            return not text or list(json.loads(text))[:3] == ["version", "seconds", "stopped"]
        except (OSError, ValueError, TypeError):
            return False

    def lies_in(self, folder: str) -> bool:
        return self._path.startswith(os.path.join(os.path.realpath(folder), ""))

    def write(self, outcomes: list[Outcome], stopped: str | None) -> None:
        seconds = round(time.monotonic() - self._started, 4)
        report: dict[str, Any] = {"version": _library.VERSION, "seconds": seconds}
        report["stopped"] = stopped
        for status in ("done", "skipped", "failed", "pending"):
            report[status] = sum(outcome.status == status for outcome in outcomes)
        report["files"] = [_row(outcome) for outcome in outcomes]
        try:
            self._replace(json.dumps(report) + "\n")
        except OSError as cause:
            raise Error(f"cannot write the report {self._path}: {cause.strerror}") from None

    def _replace(self, text: str) -> None:
        folder = os.path.dirname(self._path)
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".halotile-", dir=folder) as hidden:
            draft = os.path.join(hidden, "report")
            with open(draft, "w", encoding="utf-8") as file:
                file.write(text)
            if os.path.exists(self._path):
                shutil.copymode(self._path, draft)
            os.replace(draft, self._path)
