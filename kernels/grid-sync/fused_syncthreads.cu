// Three phases, with block barriers between them.
__global__ void update(const float* weights, float* x,
                       float* table, int k, int n)
{
    int v0 = blockIdx.x * blockDim.x + threadIdx.x;
    int i0 = blockIdx.y * blockDim.y + threadIdx.y;
    int dv = gridDim.x * blockDim.x;
    int di = gridDim.y * blockDim.y;

    for (int v = v0; v < k; v += dv)
        for (int i = i0; i < n; i += di)
            atomicAdd(&x[v], weights[i]);
    __syncthreads();
    if (i0 == 0)
        for (int v = v0; v < k; v += dv)
            x[v] = sqrtf(x[v]);
    __syncthreads();
    for (int v = v0; v < k; v += dv)
        for (int i = i0; i < n; i += di)
            table[v * n + i] *= x[v];
}
