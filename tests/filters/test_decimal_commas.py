"""Where a comma could be a decimal one, a list or a formula is refused; elsewhere it separates."""

import pytest

from support import apply_each, assert_close, fails, random_image, write_image

IMAGE = random_image((19, 23), "uint8")


@pytest.mark.parametrize(
    "step",
    [
        "convolve matrix=0,25 0,5",
        "convolve matrix=0,25 0,5 0,25/0,25 0,5 0,25",
        "convolve matrix=-0,5; 1; 0,5",
        "convolve matrix=0,25, 0,5, 0,25",
        "convolve matrix=0.25 0,5",
        "curve points=0 0, 0,5 0,7, 1 1",
        "reclassify ranges=0 0,5 1",
        "expr expr=max(a, 0,5)",
        "expr expr=min(0,5, a)",
        "expr expr=a * 0,5",
        "colormap stops=0,5 #000000, 1,5 #ffffff",
        "pad margin=1 fill=0,5",
    ],
)
def test_refused(tmp_path, step):
    message = fails(2, "plan", "-e", step, write_image(tmp_path / "in.tif", IMAGE))
    assert "decimal point" in message


def test_commas_that_separate():
    steps = {
        "run": "convolve matrix=0,2,0",
        "rows": "convolve matrix=0,0/0,2",
        "pairs": 'curve "points=0,0 255,510"',
        "brackets": 'curve "points=(0,0), (255,510)"',
        "arguments": "expr expr=max(0,2*a)",
        "minus": 'expr "expr=0 − −2 * a"',  # noqa: RUF001
    }
    for result in apply_each(steps, IMAGE, dtype="float32").values():
        assert_close(result, 2.0 * IMAGE)
