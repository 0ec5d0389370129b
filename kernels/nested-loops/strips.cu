// A thread sums a strip of its column, then adds once.
__global__ void add(const double* a, const double* b,
                    const double* source, double* ups,
                    double* downs, int height, int width)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int strip = (height + gridDim.y - 1) / gridDim.y;
    int top = blockIdx.y * strip;
    if (j >= width)
        return;
    double up = 0, down = 0;
    for (int i = top; i < min(top + strip, height); i++)
        if (a[i] > 0 && b[i] > 0) {
            double s = source[i * width + j];
            down += s * s;
            up += s * s * b[i] / a[i];
        }
    atomicAdd(&downs[j], down);
    atomicAdd(&ups[j], up);
}

__global__ void divide(const double* ups, const double* downs,
                       double* out, int width)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j < width && downs[j] > 0)
        out[j] *= ups[j] / downs[j];
}
