"""How the output of a filter is compared with a peer's, or with a reference in NumPy and SciPy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from inputs import Array

# About this many rows of an output are compared with a peer's. They are evenly spaced.
ROWS = 500
# A reference is computed on the input's first corner, which has this side.
CORNER = 1000


@dataclass
class Check:
    tolerance: float = 0  # the largest difference of a sample, in the output's units
    margin: int = 0  # pixels along the edges that are left out, where the border rules differ
    share: float = 0  # the part of the samples that may be further off, where ties break otherwise
    regions: bool = False  # the samples are labels, which may be numbered in another order
    changed: bool = False  # only the samples that either output changes count, as they are few
    # Gives the result from the input's samples, if the peers do not compute quite the same.
    reference: Callable[[Array], Any] | None = None

    def __str__(self) -> str:
        text = f"within {self.tolerance:g}" if self.tolerance else "same"
        text += " regions" if self.regions else ""
        text += f" in {100 * (1 - self.share):g}%" if self.share else ""
        text += " of those changed" if self.changed else ""
        return text + (", by a reference" if self.reference else "")

    def fault(self, ours: Array, theirs: Array, source: Array | None = None) -> str | None:
        """What is wrong with an output, if anything. `source` is needed with `changed`."""
        if ours.shape != theirs.shape:
            return f"its shape is {ours.shape}, not {theirs.shape}"
        rows, columns = (side - self.margin for side in ours.shape[:2])
        part = np.s_[self.margin : rows : rows // ROWS | 1, self.margin : columns]
        ours, theirs = ours[part].astype(float), theirs[part].astype(float)
        if source is not None:
            changed = (ours != source[part]) | (theirs != source[part])
            ours, theirs = ours[changed], theirs[changed]
        if not ours.size:
            return "there is nothing to compare"
        if self.regions:
            wrong = max(strays(ours, theirs), strays(theirs, ours))
            return f"{wrong:.3%} of its pixels are in other regions" if wrong > self.share else None
        errors = np.where(np.isnan(ours) & np.isnan(theirs), 0, abs(ours - theirs))
        wrong = 1 - float(np.mean(errors <= self.tolerance))
        if wrong > self.share:
            return f"{wrong:.3%} of its samples are wrong, by up to {errors.max():.4g}"
        return None

    def fault_by_reference(self, ours: Array, source: Array) -> str | None:
        assert self.reference
        expected = self.reference(source[:CORNER, :CORNER].astype(float))
        if len(ours) * min(len(source), CORNER) != len(expected) * len(source):
            return f"it has {len(ours)} rows"
        return self.fault(ours[: len(expected), : len(expected)], expected)


def strays(labels: Array, others: Array) -> float:
    """The part of the pixels whose other label is not the commonest one in their own region."""
    pairs, counts = np.unique(labels.astype("u8") << 32 | others.astype("u8"), return_counts=True)
    starts = np.unique(pairs >> 32, return_index=True)[1]
    return 1 - int(np.maximum.reduceat(counts, starts).sum()) / labels.size
