"""The tests reach PoCL through pocl/lazy_builtins.c, which must change nothing but the time."""

import pytest

from support import apply, random_image
from support.pocl import VENDORS, quick_vendors


@pytest.mark.skipif(not quick_vendors(), reason="this PoCL is used as it is")
@pytest.mark.exhaustive
def test_machine_code_is_that_of_plain_pocl(tmp_path):
    image = random_image((41, 67), "uint16")
    steps = ["expr expr=atan2(sin(a),log(a+2))+pow(a,0.3)", "gaussian sigma=1"]

    def compiled(vendors):
        cache = tmp_path / vendors.name
        env = {"OCL_ICD_VENDORS": vendors, "POCL_CACHE_DIR": cache, "HALOTILE_CACHE_DIR": cache}
        apply(steps, image, "--device", "pocl", dtype="float16", env=env)
        return {path.relative_to(cache): path.read_bytes() for path in cache.rglob("*.so")}

    plain = compiled(VENDORS)
    assert plain
    assert compiled(quick_vendors()) == plain
