"""A sample's result must not depend on the samples that share its vector, whatever they hold."""

import numpy as np
import pytest

from support import apply, assert_same

ODD = [0, np.nan, np.inf, -np.inf, 1e30, -3e9, 2**23, 1, -1]
# Each is OpenCL C in the inputs a and b, and the same in NumPy.
CALLS = {
    "sin(a)": lambda a, b: np.sin(a),
    "cos(a)": lambda a, b: np.cos(a),
    "tan(a)": lambda a, b: np.tan(a),
    "sincos(a, &other)": lambda a, b: np.sin(a),
    "(sincos(a, &other), other)": lambda a, b: np.cos(a),
    "pow(a, b)": np.power,
    "powr(fabs(a), splat(0.5f))": lambda a, b: np.sqrt(abs(a)),
    "pown(a, (whole)3)": lambda a, b: a**3,
    "rootn(a, (whole)3)": lambda a, b: np.cbrt(a),
    "fmod(a, b)": np.fmod,
    "remainder(a, b)": lambda a, b: nearest_remainder(a, b),
    "remquo(a, b, &count)": lambda a, b: nearest_remainder(a, b),
    "exp(a)": lambda a, b: np.exp(a),
    "log(a)": lambda a, b: np.log(a),
    "atan2(a, b)": np.arctan2,
}


def nearest_remainder(a, b):
    """Exact, with a tie going to the even quotient."""
    size, rest = abs(b), np.fmod(abs(a), 2 * abs(b))
    rest = np.select([rest >= 1.5 * size, rest > size / 2], [rest - 2 * size, rest - size], rest)
    return np.copysign(1, a) * rest


def mixed(generator, dtype, shape=(29, 131)):
    usual = generator.standard_normal(shape) * 10.0 ** generator.integers(-5, 2, shape)
    return np.where(generator.random(shape) < 0.1, generator.choice(ODD, shape), usual).astype(
        dtype
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-13)])
@pytest.mark.exhaustive
def test_functions_beside_odd_samples(tmp_path, dtype, tolerance):
    source = tmp_path / "calls.cl"
    source.write_text(
        "//! [filter]\n//! inputs = left, right\n//! lanes = yes\n//! policy = own\n"
        f"//! makes_invalid = yes\n//! bands = {len(CALLS)}\n//! all_bands = yes\n"
        "real a = in_any(0, 0, 0, 0, 0), b = in_any(1, 0, 0, 0, 0), other;\nwhole count;\n"
        + "".join(f"put_band({k}, {call});\n" for k, call in enumerate(CALLS))
    )
    generator = np.random.default_rng(5)
    a, b = mixed(generator, dtype), mixed(generator, dtype)

    def run(left, right):
        images = {"source": left, "right": right}
        return apply(f"{source} input=source,right", images, dtype=dtype)

    result = run(a, b)
    for band, (call, reference) in enumerate(CALLS.items()):
        with np.errstate(all="ignore"):
            expected = reference(a.astype(float), b.astype(float)).astype(dtype)
        least = np.finfo(dtype).tiny
        np.testing.assert_allclose(result[..., band], expected, tolerance, least, err_msg=call)
    assert_same(run(a.T, b.T).swapaxes(0, 1), result)
