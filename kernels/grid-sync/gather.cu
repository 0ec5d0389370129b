// A block owns one v, so a block barrier is enough.
__global__ void update(const float* weights, float* x,
                       float* table, int n)
{
    __shared__ float sums[1024];
    int v = blockIdx.x, t = threadIdx.x;

    float sum = t == 0 ? x[v] : 0;
    for (int i = t; i < n; i += blockDim.x)
        sum += weights[i];
    sums[t] = sum;
    __syncthreads();
    for (int step = 512; step > 0; step /= 2) {
        if (t < step && t + step < blockDim.x)
            sums[t] += sums[t + step];
        __syncthreads();
    }

    float root = sqrtf(sums[0]);
    if (t == 0)
        x[v] = root;

    for (int i = t; i < n; i += blockDim.x)
        table[v * n + i] *= root;
}
