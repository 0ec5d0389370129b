// Each warp has an array of its own.
__global__ void sum32(const float* values, float* sums, int n)
{
    __shared__ volatile float rows[8][32];
    volatile float* s = rows[threadIdx.y];
    int lane = threadIdx.x;
    int warp = blockIdx.x * blockDim.y + threadIdx.y;
    int i = 32 * warp + lane;
    s[lane] = i < n ? values[i] : 0;
    if (lane < 16) s[lane] += s[lane + 16];
    if (lane < 8) s[lane] += s[lane + 8];
    if (lane < 4) s[lane] += s[lane + 4];
    if (lane < 2) s[lane] += s[lane + 2];
    if (lane < 1) s[lane] += s[lane + 1];
    if (lane == 0 && i < n)
        sums[warp] = s[0];
}
