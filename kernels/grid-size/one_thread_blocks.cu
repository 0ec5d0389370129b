// A block for each element.
__global__ void update(float* matrix, int height, int width)
{
    int x = blockIdx.x;
    int y = blockIdx.y;
    int i = y * width + x;
    matrix[i] = 2 * matrix[i] + 1;
}
