import json
from dataclasses import dataclass

import pytest

from warplens.cli.app import run_command

KERNELS = """
__global__ void scale(const float* src, float* dst, float gain, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = gain * src[i];
}

__global__ void unguarded(const float* src, float* dst, float gain, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    dst[i] = gain * src[i];
}

__global__ void serial(const float* from, float* to, float factor, int count)
{
    for (int i = 0; i < count; ++i) to[i] = factor * from[i];
}

__global__ void reversed(const float* src, float* dst, float gain, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = gain * src[n - 1 - i];
}

struct Matrix { int width; int height; float* cells; };

__global__ void number(Matrix m, const float4* points, int total)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < m.width && y < m.height) m.cells[y * m.width + x] = points[y].w + total;
}
"""


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def errors(self):
        return [finding["kind"] for finding in self.json["findings"] if finding["severity"] == "error"]


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        status = run_command([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("my kernels") / "kernels.cu"
    path.write_text(KERNELS)
    return path
