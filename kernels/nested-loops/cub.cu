// A block for each column; CUB adds up its threads.
#include <cub/block/block_reduce.cuh>

using Reduce = cub::BlockReduce<double, 64>;

__global__ void ratio(const double* a, const double* b,
                      const double* source, double* out,
                      int height, int width)
{
    __shared__ Reduce::TempStorage for_up, for_down;
    int j = blockIdx.x;
    double up = 0, down = 0;
    for (int i = threadIdx.x; i < height; i += blockDim.x)
        if (a[i] > 0 && b[i] > 0) {
            double s = source[i * width + j];
            down += s * s;
            up += s * s * b[i] / a[i];
        }
    up = Reduce(for_up).Sum(up);
    down = Reduce(for_down).Sum(down);
    if (threadIdx.x == 0 && down > 0)
        out[j] *= up / down;
}
