import struct

import numpy as np
import pytest

from warplens.compiler.arguments import pack_arguments
from warplens.compiler.compile import compile_kernel
from warplens.model.errors import WarpLensError
from warplens.model.geometry import Dim3
from warplens.model.plan import Buffer, Launch

KERNEL = """
struct View { char tag; float* data; double scale; };
__global__ void k(float* a, void* raw, int n, float x, View view, bool flag) {}
"""
BUFFERS = {name: Buffer(name, np.dtype(name), (4,), "zeros", "input") for name in ("float32", "float64")}
GOOD = {"a": "float32", "raw": "float64", "n": -3.0, "x": 2, "view": (65, "float32", 0.1), "flag": 1}


@pytest.fixture
def pack(source):
    def pack(arguments):
        launch = Launch("k", Dim3(), Dim3(), 0, arguments)
        addresses = {"float32": 2**40, "float64": 2**41}
        return pack_arguments(compile_kernel(source(KERNEL), "k"), launch, BUFFERS, addresses)

    return pack


def test_arguments_are_laid_out_as_c_does(pack):
    assert pack(GOOD) == [
        struct.pack("P", 2**40),
        struct.pack("P", 2**41),
        struct.pack("i", -3),
        struct.pack("f", 2),
        struct.pack("bPd", 65, 2**40, 0.1),
        b"\1",
    ]
    assert pack(GOOD | {"a": 0})[0] == bytes(8)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": "float64"}, r"'float\* a' points to float32, but the buffer 'float64' holds float64"),
        ({"a": 7}, "takes a buffer, not the number 7"),
        ({"a": "other"}, "'other', which is no buffer"),
        ({"n": 2**31}, "cannot hold 2,147,483,648"),
        ({"n": 1.5}, "takes a whole number"),
        ({"n": float("nan")}, "takes a whole number"),
        ({"n": "float32"}, "takes a number"),
        ({"x": 1e39}, "cannot hold 1e\\+39"),
        ({"flag": 2}, "0 to 1"),
        ({"view": 1}, r"takes 3 values \(tag, data, scale\)"),
        ({"view": (300, "float32", 1)}, "'view.tag' cannot hold 300"),
        ({"n": None}, "needs an argument for 'int n'"),
    ],
)
def test_an_argument_that_does_not_fit_is_refused(pack, change, message):
    with pytest.raises(WarpLensError, match=message):
        pack({name: value for name, value in (GOOD | change).items() if value is not None})
