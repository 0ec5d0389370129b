__device__ float warp_sum(float sum)
{
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    return sum;
}

// Sum in each thread, then each warp, then each block.
__global__ void sum_all(const float* values, float* sums, int n)
{
    __shared__ float warps[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int t = blockIdx.x * blockDim.x + threadIdx.x;

    float sum = t < n % 4 ? values[n - 1 - t] : 0;
    for (int i = t; i < n / 4; i += gridDim.x * blockDim.x) {
        float4 four = ((const float4*)values)[i];
        sum += four.x + four.y + four.z + four.w;
    }

    sum = warp_sum(sum);
    if (lane == 0)
        warps[warp] = sum;
    __syncthreads();

    if (warp == 0) {
        sum = lane < blockDim.x / 32 ? warps[lane] : 0;
        sum = warp_sum(sum);
        if (lane == 0)
            atomicAdd(&sums[0], sum);
    }
}
