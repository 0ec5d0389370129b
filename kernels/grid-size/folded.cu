// One long row of blocks, folded into a 2D grid.
__global__ void update(float* matrix, int height, int width)
{
    int block = blockIdx.y * gridDim.x + blockIdx.x;
    int i = block * blockDim.x + threadIdx.x;
    if (i < height * width)
        matrix[i] = 2 * matrix[i] + 1;
}
