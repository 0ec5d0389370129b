// Each thread hops along by the size of the grid.
__global__ void add(const float* a, const float* b,
                    float* c, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (; i < n; i += gridDim.x * blockDim.x)
        c[i] = a[i] + b[i];
}
