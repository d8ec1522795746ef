"""Fixtures for all tests. The helpers are in support/, whose docstring shows their use."""

import os
import signal

import pytest

pytest.register_assert_rewrite("support")

from support.command import CACHE, ROOT  # noqa: E402

# The caches lie outside the checkout, so that a fresh clone starts warm.
os.environ.setdefault("POCL_CACHE_DIR", str(CACHE / "pocl"))
os.environ.setdefault("HALOTILE_CACHE_DIR", str(CACHE / "programs"))
# The user's own plugins and tuning stay out.
os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = str(ROOT / "build-cache" / "data")
os.environ.pop("HALOTILE_PLUGIN_PATH", None)
# A shell's background job ignores Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure():
    """To test on PoCL as it is installed, set OCL_ICD_VENDORS=/etc/OpenCL/vendors."""
    from support.pocl import quick_vendors

    if "OCL_ICD_VENDORS" not in os.environ and (vendors := quick_vendors()):
        os.environ["OCL_ICD_VENDORS"] = str(vendors)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Programs that use images are slow to build. The engine's tests keep them in the quick run."""
    for item in items:
        storage = getattr(item, "callspec", None) and item.callspec.params.get("storage")
        if storage == "images" and item.path.parent.name == "filters":
            item.add_marker(pytest.mark.exhaustive)


@pytest.fixture(params=["buffers", "images"])
def storage(request):
    """Runs the test once for each storage."""
    return request.param


@pytest.fixture(scope="session")
def corpus():
    """The folder of real files. Without it the test is skipped."""
    from support import CORPUS

    if not CORPUS.is_dir():
        pytest.skip("no corpus: set HALOTILE_CORPUS")
    return CORPUS


@pytest.fixture(scope="session")
def engine(tmp_path_factory):
    """Arguments that make the filter `engine` of plugins/engine.c known."""
    from support import build_plugin

    folder = build_plugin(
        ROOT / "tests" / "plugins" / "engine.c", tmp_path_factory.mktemp("engine")
    )
    return "--plugin-dir", folder


@pytest.fixture(scope="session")
def shims(tmp_path_factory):
    """A folder with opencl.so and files.so, the libraries of faults/."""
    from support import compile_c

    folder = tmp_path_factory.mktemp("faults")
    for name in ("opencl", "files"):
        source = ROOT / "tests" / "faults" / f"{name}.c"
        compile_c(source, folder / f"{name}.so", "-shared", "-fPIC", "-ldl")
    return folder


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server on loopback for the files in `server.folder`, with the environment that leads all
    stores to it. The working folder becomes an empty one. Without GDAL the test is skipped."""
    from support.command import has_module
    from support.server import Server

    if not has_module("remote"):
        pytest.skip("built without GDAL")
    for name in ("served", "work"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    with Server(tmp_path / "served") as running:
        for name, value in running.env.items():
            monkeypatch.delenv(name) if value is None else monkeypatch.setenv(name, value)
        yield running
