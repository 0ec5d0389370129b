// The lanes meet after every step.
__global__ void sum32(const float* values, float* sums, int n)
{
    __shared__ float rows[8][32];
    float* s = rows[threadIdx.y];
    int lane = threadIdx.x;
    int warp = blockIdx.x * blockDim.y + threadIdx.y;
    int i = 32 * warp + lane;
    s[lane] = i < n ? values[i] : 0;
    __syncwarp();
    if (lane < 16) s[lane] += s[lane + 16];
    __syncwarp();
    if (lane < 8) s[lane] += s[lane + 8];
    __syncwarp();
    if (lane < 4) s[lane] += s[lane + 4];
    __syncwarp();
    if (lane < 2) s[lane] += s[lane + 2];
    __syncwarp();
    if (lane < 1) s[lane] += s[lane + 1];
    __syncwarp();
    if (lane == 0 && i < n)
        sums[warp] = s[0];
}
