// The lanes read each other's registers.
__global__ void sum32(const float* values, float* sums, int n)
{
    int lane = threadIdx.x;
    int warp = blockIdx.x * blockDim.y + threadIdx.y;
    int i = 32 * warp + lane;
    float sum = i < n ? values[i] : 0;
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (lane == 0 && i < n)
        sums[warp] = sum;
}
