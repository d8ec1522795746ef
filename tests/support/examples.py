"""The example step of each built-in filter, from filters/examples, and inputs that suit them."""

from .command import ROOT


def read_examples():
    """{(family, what its input needs): {filter: step}}"""
    groups = {}
    for path in sorted((ROOT / "tests" / "filters" / "examples").glob("*.txt")):
        for line in path.read_text().splitlines():
            step, _, needs = map(str.strip, line.partition("|"))
            groups.setdefault((path.stem, needs), {})[step.split()[0]] = step
    return groups


ALL_EXAMPLES = read_examples()
# The tests that walk all filters feed them noise, which is no valid map of directions or labels,
# and has no voxel size, no frames that match and no lines of text.
EXAMPLES = {
    group: steps
    for group, steps in ALL_EXAMPLES.items()
    if group[1] not in ("directions", "labels", "voxels", "frames", "page")
}


def wants_of(needs):
    """As {"bands": "3", "inputs": "2", "stack": ""}."""
    return dict(word.partition("=")[::2] for word in needs.split())


def steps_of(family, needs):
    """The group's steps. A second input is called `second`."""
    suffix = " input=source,second" if "inputs" in wants_of(needs) else ""
    return {name: step + suffix for name, step in EXAMPLES[family, needs].items()}
