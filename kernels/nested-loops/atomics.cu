// A thread for each cell adds into its column's sums.
__global__ void add(const double* a, const double* b,
                    const double* source, double* ups,
                    double* downs, int height, int width)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (j >= width || i >= height)
        return;
    if (a[i] > 0 && b[i] > 0) {
        double s = source[i * width + j];
        atomicAdd(&downs[j], s * s);
        atomicAdd(&ups[j], s * s * b[i] / a[i]);
    }
}

__global__ void divide(const double* ups, const double* downs,
                       double* out, int width)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j < width && downs[j] > 0)
        out[j] *= ups[j] / downs[j];
}
