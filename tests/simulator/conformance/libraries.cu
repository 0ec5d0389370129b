// Cooperative groups and CUB, in the form of programs.cu.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

namespace cg = cooperative_groups;

#define BEGIN \
    const unsigned t = threadIdx.x, id = blockIdx.x * blockDim.x + t, x = in[id], y = in[id + 256]; \
    unsigned* next = out + id * 32;
#define PUT(value) *next++ = (unsigned)(value)

__global__ void groups(const unsigned* in, unsigned* out)
{
    BEGIN
    auto block = cg::this_thread_block();
    auto eight = cg::tiled_partition<8>(block);
    auto warp = cg::tiled_partition<32>(block);
    auto wide = cg::tiled_partition<64>(block);
    PUT(eight.thread_rank()); PUT(eight.shfl_down(x, 2)); PUT(eight.ballot(x & 1)); PUT(eight.meta_group_rank());
    PUT(cg::reduce(eight, x, cg::plus<unsigned>())); PUT(cg::reduce(warp, (float)(x % 99), cg::greater<float>()));
    PUT(cg::inclusive_scan(warp, x)); PUT(cg::exclusive_scan(eight, y));
    PUT(cg::reduce(wide, y, cg::bit_xor<unsigned>())); PUT(wide.shfl(x, 40));
    auto same = cg::labeled_partition(warp, x % 3);
    PUT(same.size()); PUT(same.thread_rank()); PUT(same.shfl(y, 0)); PUT(cg::reduce(same, y, cg::plus<unsigned>()));
}

__global__ void grid_syncs(const unsigned* in, unsigned* out)
{
    BEGIN
    auto grid = cg::this_grid();
    unsigned value = x;
    for (int round = 0; round < 3; round++) {
        PUT(value);
        grid.sync();
        value = 3 * value + out[(id * 7 + 100) % grid.size() * 32 + round];
    }
}

struct Differ { __device__ bool operator()(unsigned a, unsigned b) const { return a >> 28 != b >> 28; } };

__global__ void cub_primitives(const unsigned* in, unsigned* out)
{
    BEGIN
    using Reduce = cub::BlockReduce<unsigned, 128>;
    using Raking = cub::BlockReduce<double, 128, cub::BLOCK_REDUCE_RAKING>;
    using Scan = cub::BlockScan<unsigned, 128>;
    using Sort = cub::BlockRadixSort<unsigned, 128, 2>;
    using Load = cub::BlockLoad<unsigned, 128, 2, cub::BLOCK_LOAD_TRANSPOSE>;
    using Edges = cub::BlockDiscontinuity<unsigned, 128>;
    using Histogram = cub::BlockHistogram<unsigned char, 128, 2, 16>;
    __shared__ Reduce::TempStorage reduce;
    __shared__ Raking::TempStorage raking;
    __shared__ Scan::TempStorage scan;
    __shared__ Sort::TempStorage sort;
    __shared__ Load::TempStorage load;
    __shared__ Edges::TempStorage edges;
    __shared__ Histogram::TempStorage histogram;
    __shared__ cub::WarpReduce<unsigned>::TempStorage warp_reduce[4];
    __shared__ cub::WarpScan<unsigned, 16>::TempStorage warp_scan[8];
    __shared__ unsigned bins[16];

    unsigned total = Reduce(reduce).Sum(x), items[2], flags[2], prefix;
    double sum = Raking(raking).Sum((double)y);
    PUT(t == 0 ? total : 0); PUT(t == 0 ? sum / 256 : 0);
    Scan(scan).ExclusiveSum(x, prefix); PUT(prefix);
    total = cub::WarpReduce<unsigned>(warp_reduce[t / 32]).Sum(y); PUT(t % 32 == 0 ? total : 0);
    cub::WarpScan<unsigned, 16>(warp_scan[t / 16]).InclusiveSum(y, prefix); PUT(prefix);
    Load(load).Load(in + 256 * blockIdx.x, items); PUT(items[1]);
    Sort(sort).Sort(items); PUT(items[0]); PUT(items[1]);
    Edges(edges).FlagHeads(flags, items, Differ()); PUT(flags[0] + 2 * flags[1]);
    unsigned char samples[2] = {(unsigned char)(x % 16), (unsigned char)(y % 16)};
    Histogram(histogram).Histogram(samples, bins);
    __syncthreads();
    PUT(bins[t % 16]);
}
