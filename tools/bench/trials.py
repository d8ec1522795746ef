"""The jobs of tools/bench/jobs, and how one is checked and raced against its peers."""

import os
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import inputs
import limits
import machine
from peers import PEERS
from processes import JOBS, Timing, halotile, peer_script, race, remove, script


@dataclass
class Job:
    input: str  # a name of inputs.py
    level: int = 0  # if not 0, input and output are deflate, and the peers write at this level
    whole_image: bool = False


CATALOGUE = {
    "sharpen": Job("photo"),
    "blur": Job("photo"),
    "cells": Job("cells"),
    "denoise": Job("cells"),
    "hillshade": Job("dem"),
    "ndvi": Job("bands", level=6),
    "packed": Job("cells", level=1),
    "label": Job("mask", whole_image=True),
    "distance": Job("mask", whole_image=True),
    "count": Job("nuclei", whole_image=True),
    "sinks": Job("pits", whole_image=True),
}
# What the tables call each variant of an input.
VARIANTS = {
    "tiled": "as usual",
    "deflate": "deflate in and out",
    "lzw": "LZW strips",
    "jpeg": "JPEG tiles",
    "nodata": "with nodata",
}


@dataclass
class Result:
    trial: "Trial"
    ours: Timing
    peers: dict[str, Timing]
    sizes: dict[str, int]  # of each tool's output, in bytes
    limit: limits.Limit | None

    @property
    def best_peer(self) -> str | None:
        return min(self.peers, key=self.peers.__getitem__) if self.peers else None


@dataclass
class Trial:
    """One job on one input."""

    job: str
    variant: str
    size: int
    folder: Path
    flags: list[str]

    @property
    def storage(self) -> str:
        return "deflate" if CATALOGUE[self.job].level else self.variant

    @property
    def level(self) -> int:
        """The deflate level at which the peers write, or 0 for no compression."""
        return CATALOGUE[self.job].level or int(self.variant == "deflate")

    @property
    def pipeline(self) -> list[object]:
        default_output = self.variant == "deflate" and not CATALOGUE[self.job].whole_image
        settings = ["--set", "output.compression=auto"] if default_output else []
        return [JOBS / f"{self.job}.ini", *settings, *self.flags]

    def source(self, storage: str | None = None) -> Path:
        name = CATALOGUE[self.job].input
        return inputs.fetch(name, storage or self.storage, self.size, self.folder)

    def obstacle(self) -> str | None:
        job = CATALOGUE[self.job]
        if job.level and self.variant != "tiled":
            return "it is defined on deflate tiles"
        if job.whole_image and self.variant in ("nodata", "lzw"):
            return "its check and its peers are not written for that"
        if self.variant == "jpeg" and job.input != "photo":
            return "JPEG cannot hold its input"
        if (self.job == "ndvi" or self.variant in ("lzw", "jpeg")) and not find_spec("imagecodecs"):
            return "this Python has no imagecodecs"
        return None

    def check(self, output: Path) -> None:
        verifier = "verify_whole.py" if CATALOGUE[self.job].whole_image else "verify.py"
        # Deflate is lossless, and the same samples are read faster from the plain file.
        source = self.source("tiled" if self.storage == "deflate" else None)
        script(verifier, self.job, source, output)

    def run(self, peers: list[str], repeat: int, with_limit: bool) -> Result:
        source, sizes = self.source(), {}
        output = self.folder / f"output-{os.getpid()}.{'csv' if self.job == 'count' else 'tif'}"

        def time(tool: str) -> Timing:
            if tool == "halotile":
                timing = halotile(output, *self.pipeline, source)
            else:
                timing = peer_script(output, "peers.py", tool, self.job, source, output, self.level)
            sizes[tool] = output.stat().st_size
            return timing

        present = [peer for peer in peers if (peer, self.job) in PEERS and machine.has(peer)]
        try:
            time("halotile")
            self.check(output)
            best = race({tool: partial(time, tool) for tool in ["halotile", *present]}, repeat)
            limit = None
            if with_limit:
                packed = self.storage not in ("tiled", "nodata")
                limit = limits.measure(self.pipeline, source, self.source("corner"), output, packed)
        finally:
            remove(output)
        return Result(self, best.pop("halotile"), best, sizes, limit)
