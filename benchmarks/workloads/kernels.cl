// kernels.cu, line for line, for Oclgrind.
#define TILE 16

kernel void vector_add(global const float* a, global const float* b, global float* c, int n)
{
    int i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}

kernel void tree_sum(global const float* a, global float* sums, int n)
{
    local float part[256];
    int t = get_local_id(0);
    int i = get_global_id(0);
    part[t] = i < n ? a[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        if (t < gap) part[t] += part[t + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) sums[get_group_id(0)] = part[0];
}

kernel void tiled_product(global const float* a, global const float* b, global float* c, int n)
{
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}
