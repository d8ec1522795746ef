"""Running pipelines from arrays to arrays."""

import shlex
import tempfile
import textwrap
from pathlib import Path

from .command import halotile
from .images import assert_same, read_image, write_image


def chain(name, steps):
    """INI sections for steps written as for -e. They start at the source; the last is NAME."""
    steps = [steps] if isinstance(steps, str) else steps
    text, previous = "", "source"
    for number, step in enumerate(steps, 1):
        filter_name, *settings = shlex.split(step)
        keys = {"filter": filter_name, "input": previous}
        keys.update(setting.split("=", 1) for setting in settings)
        previous = name if number == len(steps) else f"{name}_{number}"
        text += f"[{previous}]\n"
        for key, value in keys.items():
            text += f"{key} = " + value.replace("\n", "\n    ") + "\n"
    return text


def as_ini(pipeline):
    if isinstance(pipeline, str) and pipeline.lstrip()[:1] in ("[", ";", "#", ""):
        return textwrap.dedent(pipeline) + "\n"
    return chain("result", pipeline)


def place_inputs(folder, images, options):
    """Returns the main input's path, and INI sections for the others."""
    images = images if isinstance(images, dict) else {"source": images}
    paths = {
        name: image.resolve()
        if isinstance(image, Path)
        else write_image(folder / f"{name}.tif", image, **options)
        for name, image in images.items()
    }
    source = paths.pop("source")
    return source, "".join(f"[{name}]\nfile = {path}\n" for name, path in paths.items())


def apply(
    pipeline, images, *args, dtype=None, storage=None, tile=None, says=None, env=None, **options
):
    """Runs a pipeline and returns its output.

    pipeline  a step as for -e, a list of them, or INI text
    images    an array or a Path; or a dict of them, where "source" is the main input and each other
              becomes a `file` step of that name
    args      more arguments for `halotile run`
    dtype     the main output's type
    tile      as "16x16"
    says      a regular expression for a warning that is expected
    options   for write_image: nodata, axes, rgb, alpha, and those of tifffile

    With [output NAME] sections the result is a dict by NAME, and the main output is "output".
    """
    flags = {"--storage": storage, "--tile": tile, "--set": dtype and f"output.type={dtype}"}
    args = [*args, *(word for flag in flags.items() if flag[1] for word in flag)]
    with tempfile.TemporaryDirectory(prefix="halotile-") as name:
        folder = Path(name)
        source, file_steps = place_inputs(folder, images, options)
        ini, output = folder / "pipeline.ini", folder / "results" / "output.tif"
        ini.write_text(as_ini(pipeline) + file_steps)
        output.parent.mkdir()
        halotile("run", ini, source, "-o", output, *args, says=says, env=env)
        results = {
            path.stem.removeprefix("output."): read_image(path) for path in output.parent.iterdir()
        }
    return results["output"] if list(results) == ["output"] else results


def branches(chains, dtype):
    """INI text with a branch for each chain. The last one feeds the main output."""
    text = ""
    for number, (name, steps) in enumerate(chains.items(), 1):
        text += chain(f"branch{number}", steps)
        text += "[output]\n" if number == len(chains) else f"[output {name}]\n"
        text += f"input = branch{number}\n" + (f"type = {dtype}\n" if dtype else "")
    return text


def apply_each(chains, images, *args, dtype=None, **options):
    """Runs {name: step or steps} side by side in one run, and so in one OpenCL program, which is
    much quicker than a run for each. Returns {name: array}. The rest is as for `apply`."""
    results = apply(branches(chains, dtype), images, *args, **options)
    results = results if isinstance(results, dict) else {"output": results}
    results[list(chains)[-1]] = results.pop("output")
    return results


def assert_tiling_invariant(pipeline, images, *args, tiles=("16x16", "48x17"), **options):
    """Checks that small tiles give the bits of the default one, and returns that result.
    `pipeline` is as for `apply`, or a dict as for `apply_each`."""
    function = apply_each if isinstance(pipeline, dict) else apply
    whole = function(pipeline, images, *args, **options)
    for tile in tiles:
        tiled = function(pipeline, images, *args, tile=tile, **options)
        if isinstance(whole, dict):
            for name in whole:
                assert_same(tiled[name], whole[name], f"{name} with tiles of {tile}")
        else:
            assert_same(tiled, whole, f"tiles of {tile}")
    return whole
