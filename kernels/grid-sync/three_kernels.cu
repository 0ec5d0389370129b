// A launch ends before the next begins: that is the barrier.
__global__ void add(const float* weights, float* x,
                    int k, int n)
{
    int v0 = blockIdx.x * blockDim.x + threadIdx.x;
    int i0 = blockIdx.y * blockDim.y + threadIdx.y;
    int dv = gridDim.x * blockDim.x;
    int di = gridDim.y * blockDim.y;

    for (int v = v0; v < k; v += dv)
        for (int i = i0; i < n; i += di)
            atomicAdd(&x[v], weights[i]);
}

__global__ void root(float* x, int k)
{
    int v0 = blockIdx.x * blockDim.x + threadIdx.x;
    int dv = gridDim.x * blockDim.x;

    for (int v = v0; v < k; v += dv)
        x[v] = sqrtf(x[v]);
}

__global__ void scale(const float* x, float* table,
                      int k, int n)
{
    int v0 = blockIdx.x * blockDim.x + threadIdx.x;
    int i0 = blockIdx.y * blockDim.y + threadIdx.y;
    int dv = gridDim.x * blockDim.x;
    int di = gridDim.y * blockDim.y;

    for (int v = v0; v < k; v += dv)
        for (int i = i0; i < n; i += di)
            table[v * n + i] *= x[v];
}
