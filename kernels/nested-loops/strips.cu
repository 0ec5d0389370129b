// A thread sums a strip of its column, then adds once.
__global__ void add(const double* a, const double* b,
                    const double* source, double* ups,
                    double* downs, int height, int width,
                    int strip)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int top = blockIdx.y * strip;
    int rows = min(strip, height - top);

    // Division is slow, so a block divides once for each row.
    __shared__ double ratios[32];
    for (int r = threadIdx.x; r < rows; r += blockDim.x) {
        int i = top + r;
        ratios[r] = a[i] > 0 && b[i] > 0 ? b[i] / a[i] : 0;
    }
    __syncthreads();
    if (j >= width)
        return;

    double up = 0, down = 0;
    for (int r = 0; r < rows; r++) {
        double s = source[(top + r) * width + j];
        if (ratios[r] > 0)
            down += s * s;
        up += s * s * ratios[r];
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
