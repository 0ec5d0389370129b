// Four floats in each access, and a grid stride.
__global__ void update(float* matrix, int height, int width)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    int stride = gridDim.x * blockDim.x;
    int n = height * width;

    float4* fours = (float4*)matrix;
    for (int i = t; i < n / 4; i += stride) {
        float4 f = fours[i];
        fours[i] = {2 * f.x + 1, 2 * f.y + 1,
                    2 * f.z + 1, 2 * f.w + 1};
    }

    // Up to three are left over.
    for (int i = n / 4 * 4 + t; i < n; i += stride)
        matrix[i] = 2 * matrix[i] + 1;
}
