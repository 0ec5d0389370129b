// A warp for each pair: its lanes share the loop over k.
__global__ void pairs(const char* valid, const int* partner,
                      const int* count, int* out,
                      int n, int m)
{
    int lane = threadIdx.x;
    int i = blockIdx.x;
    int j = blockIdx.y * blockDim.y + threadIdx.y;
    if (j <= i) {
        int sum = 0;
        for (int k = lane; k < m; k += 32)
            if (!valid[j * m + k])
                sum += valid[i * m + partner[j * m + k]];
        for (int step = 16; step > 0; step /= 2)
            sum += __shfl_down_sync(~0u, sum, step);
        if (lane == 0)
            out[i * n + j] = m - count[i] - sum;
    }
}
