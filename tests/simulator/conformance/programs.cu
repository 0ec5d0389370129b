// Each thread writes up to WORDS results. None depends on the order in which threads run.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#define WORDS 32
#define BEGIN \
    const unsigned t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); \
    const unsigned block = blockIdx.x + gridDim.x * blockIdx.y; \
    const unsigned id = t + block * blockDim.x * blockDim.y * blockDim.z; \
    const unsigned x = in[id], y = in[id + 256], z = in[id + 512], lane = t % 32; \
    unsigned* next = out + id * WORDS;
#define PUT(value) *next++ = (unsigned)(value)
#define PUT_FLOAT(value) PUT(__float_as_uint(value))

__global__ void indices(const unsigned* in, unsigned* out)
{
    BEGIN
    PUT(threadIdx.x); PUT(threadIdx.y); PUT(threadIdx.z); PUT(blockIdx.x); PUT(blockIdx.y);
    PUT(blockDim.z); PUT(gridDim.y); PUT(warpSize); PUT(__ballot_sync(__activemask(), 1));
    unsigned value;
    asm("mov.u32 %0, %%laneid;" : "=r"(value)); PUT(value);
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(value)); PUT(value);
    asm("mov.u32 %0, %%lanemask_ge;" : "=r"(value)); PUT(value);
}

__constant__ short table[6] = {3, -1, 4, -1, 5, -9};
__device__ int primes[4] = {2, 3, 5, 7};
__device__ int* third = primes + 2;
__device__ unsigned kept[256];

__global__ void spaces(const unsigned* in, unsigned* out)
{
    BEGIN
    extern __shared__ uint4 wide[];
    __shared__ signed char bytes[128];
    __shared__ double pairs[128];
    unsigned mine[9];
    for (int k = 0; k < 9; k++) mine[(k * 4 + x) % 9] = y * k;
    wide[t] = ((const uint4*)in)[id % 128];
    bytes[t] = x;
    pairs[t] = y;
    kept[id] = z;
    __syncthreads();
    unsigned other = z % blockDim.x;
    uint4 quad = wide[other];
    PUT(quad.x); PUT(quad.y ^ quad.z); PUT(quad.w); PUT(bytes[other]); PUT(pairs[other] / 3);
    PUT(mine[z % 9]); PUT(table[x % 6]); PUT(primes[y % 4] + *third); PUT(kept[id - t + other]);
    PUT(((const short*)in)[id]); PUT(((const unsigned char*)in)[id]); PUT(__ldg((const uint2*)in + id).y);
    const unsigned* anywhere = x % 3 == 0 ? mine : x % 3 == 1 ? (const unsigned*)wide : in;
    PUT(anywhere[y % 9]); PUT(__isShared(anywhere) + 2 * __isGlobal(anywhere) + 4 * __isLocal(anywhere));
    *(uchar4*)next++ = make_uchar4(x, y, z, 7);
    *(short2*)next++ = make_short2(x, y);
    *(uint4*)next = make_uint4(z, y, x, 1);
    next += 4;
    __syncthreads();
    __pipeline_memcpy_async(wide + t, (const uint4*)in + other, 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    PUT(wide[t].z);
}

struct Mixed { char tag; double weight; short parts[3]; unsigned long long sum; };
struct Shape { __device__ virtual unsigned area(unsigned side) const { return side; } };
struct Square : Shape { __device__ unsigned area(unsigned side) const override { return side * side; } };

__device__ __noinline__ Mixed stir(Mixed given, unsigned by)
{
    given.parts[by % 3] += by;
    given.sum = given.sum * by + given.tag;
    given.weight += 0.5;
    return given;
}
__device__ __noinline__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ unsigned odd_steps(unsigned n);
__device__ __noinline__ unsigned even_steps(unsigned n) { return n == 0 ? 1 : 3 * odd_steps(n - 1) + n; }
__device__ __noinline__ unsigned odd_steps(unsigned n) { return n == 0 ? 2 : n ^ even_steps(n - 1); }
__device__ __noinline__ void double_it(unsigned* place) { *place *= 2; }
__device__ unsigned (*const choices[3])(unsigned) = {fibonacci, even_steps, odd_steps};

__global__ void calls(const unsigned* in, unsigned* out)
{
    BEGIN
    Mixed made = stir(stir(Mixed{(char)x, 1.0 * y, {1, 2, 3}, z}, y), z);
    PUT(made.parts[0] + made.parts[1] * 7 + made.parts[2] * 49); PUT(made.sum >> 20); PUT(made.weight);
    PUT(fibonacci(x % 8)); PUT(choices[y % 3](z % 6));
    unsigned mine = x;
    if (y & 1) double_it(&mine);
    PUT(mine);
    Shape plain;
    Square square;
    const Shape* volatile shape = z & 1 ? &plain : &square;
    PUT(shape->area(x));
    switch (x % 12) {
    case 0: PUT(y); break;
    case 1: PUT(z / 3);
    case 2: PUT(y * z); break;
    case 3: PUT(fibonacci(4)); break;
    case 4: case 5: PUT(~y); break;
    case 6: PUT(y >> 3); break;
    case 7: return;
    case 8: PUT(y % 77); break;
    default: PUT(5);
    }
    unsigned* heap = (unsigned*)malloc(8 + 4 * (x % 4));
    heap[1] = y;
    double_it(heap + 1);
    PUT(heap[1]);
    free(heap);
    unsigned __int128 product = (unsigned __int128)made.sum * (made.sum + y);
    PUT(product >> 70); PUT(product / (z | 1));
}

__global__ void warps(const unsigned* in, unsigned* out)
{
    BEGIN
    const unsigned all = 0xffffffff;
    PUT(__shfl_sync(all, x, y)); PUT(__shfl_sync(all, x, y, 8)); PUT(__shfl_up_sync(all, x, 3));
    PUT(__shfl_up_sync(all, x, 3, 16)); PUT(__shfl_down_sync(all, x, 5)); PUT(__shfl_down_sync(all, x, y % 9, 4));
    PUT(__shfl_xor_sync(all, x, 21)); PUT(__shfl_xor_sync(all, x, 12, 8)); PUT(__shfl_sync(all, 1e9 + x % 99, 31));
    PUT(__ballot_sync(all, x & 1)); PUT(__any_sync(all, x % 40 == 0)); PUT(__all_sync(all, x % 40)); PUT(__uni_sync(all, t < 40));
    PUT(__match_any_sync(all, x % 5)); PUT(__match_any_sync(all, (unsigned long long)(x % 3) << 40));
    int alike;
    PUT(__match_all_sync(all, t / 48, &alike)); PUT(alike);
    PUT(__reduce_add_sync(all, x)); PUT(__reduce_min_sync(all, (int)x)); PUT(__reduce_max_sync(all, x)); PUT(__reduce_xor_sync(all, x));
    unsigned quarter = 0xffu << (lane & 24);
    PUT(__ballot_sync(quarter, y & 1)); PUT(__reduce_add_sync(quarter, y));
    unsigned chosen = __ballot_sync(all, z % 3 == 0);
    if (z % 3 == 0) PUT(__shfl_sync(chosen, x, __ffs(chosen) - 1));
    else PUT(__ballot_sync(~chosen, y & 2));
    // The two arms meet in one shuffle.
    if (lane & 1) PUT(fibonacci(__shfl_xor_sync(all, x, 1) % 5));
    else PUT(__shfl_xor_sync(all, y, 1) / 3);
    PUT(__syncthreads_count(x & 4)); PUT(__syncthreads_and(x % 200)); PUT(__syncthreads_or(x % 90 == 0));
}

__global__ void reconvergence(const unsigned* in, unsigned* out)
{
    BEGIN
    unsigned value = x;
    if (x & 1) {
        PUT(__activemask());
        if (y & 1) { value += fibonacci(z % 4); PUT(__activemask()); }
        PUT(__activemask());
    }
    PUT(__activemask());
    for (unsigned k = 0; k < z % 5; k++) PUT(__activemask());
    PUT(__activemask());
    if (y % 4 == 0) return;
    PUT(__activemask() + value);
}

__device__ int lock_word;

// The shared results are the last rows of `out`, which no thread has as its own.
__global__ void contention(const unsigned* in, unsigned* out)
{
    BEGIN
    __shared__ unsigned counts[8];
    __shared__ int block_lock, guarded;
    unsigned* all = out + 250 * WORDS;
    if (t < 8) counts[t] = block_lock = guarded = 0;
    __syncthreads();
    atomicAdd(counts + x % 8, y);
    atomicMax(all, x); atomicMin((int*)all + 1, (int)y); atomicXor(all + 2, z); atomicOr(all + 3, 1u << x % 32);
    atomicInc(all + 4, 10); atomicDec(all + 5, 6); atomicSub(all + 6, x); atomicAdd((float*)all + 7, x % 16);
    atomicAdd((unsigned long long*)(all + 8), (unsigned long long)x * y); atomicAdd((double*)(all + 10), z);
    atomicAdd((__half*)(all + 12), __float2half(x % 4));
    unsigned seen = 0, assumed;
    do seen = atomicCAS(all + 13, assumed = seen, (seen + 1) * (x | 1) - 1);
    while (seen != assumed);
    while (atomicCAS(&block_lock, 0, 1)) {}
    __threadfence_block();
    *(volatile int*)&guarded += t;
    __threadfence_block();
    atomicExch(&block_lock, 0);
    while (atomicExch(&lock_word, 1)) {}
    __threadfence();
    ((volatile unsigned*)all)[14] += y;
    __threadfence();
    atomicExch(&lock_word, 0);
    __syncthreads();
    PUT(counts[t % 8]); PUT(guarded);
}

__global__ void intrinsics(const unsigned* in, unsigned* out)
{
    BEGIN
    PUT(__vadd4(x, y)); PUT(__vsubss4(x, y)); PUT(__vsadu4(x, y)); PUT(__vmaxs2(x, y)); PUT(__vcmpgtu4(x, y));
    PUT(__vavgs2(x, y)); PUT(__vabsdiffs2(x, y)); PUT(__vaddus2(x, y)); PUT(__vminu4(x, y)); PUT(__vabsss4(x));
    PUT(__byte_perm(x, y, z)); PUT(__hadd((int)x, (int)y)); PUT(__ffsll((long long)x << 17)); PUT(__vimax3_s32(x, y, z));
    PUT(__viaddmin_s16x2_relu(x, y, z)); PUT((long long)(int)x * (int)y / ((int)z | 1)); PUT((int)x % 10); PUT((short)x / (signed char)(y | 1));
    __half2 a = __floats2half2_rn(x % 999 / 7.0f, y % 99 - 50.0f), b = __floats2half2_rn(z % 77 / 3.0f, 0.3f);
    __half2 c = __hfma2(a, b, __hgt2(a, b));
    PUT(*(unsigned*)&c); PUT(__half2int_rn(__hmax(a.x, b.y))); PUT(__hlt(a.y, b.x)); PUT(__hbgt2(a, b));
    __nv_bfloat162 d = __hmul2(__floats2bfloat162_rn(x, y), __floats2bfloat162_rn(0.1f, -3.0f));
    PUT(*(unsigned*)&d); PUT_FLOAT(__bfloat162float(__hneg(d.x)));
    PUT_FLOAT(fmodf(x, y % 1000 + 0.5f)); PUT_FLOAT(roundf(__fdiv_rn((int)x, 1 << 20))); PUT_FLOAT(ldexpf(x, y % 300 - 200));
}

__global__ void printing(const unsigned* in, unsigned* out)
{
    BEGIN
    if (id != 3) return;
    PUT(printf("%d|%5u|%-6x|%08X|%o|%c|%s|%%|%+d\n", (int)x, y % 999, z % 999, x, y, 'A' + t, "text", -7));
    PUT(printf("%f|%8.3f|%e|%g|%G|%lld|%llu|%hd|%.2s\n", x / 7.0f, -1.5, 1e-30, 1e20, 0.0001, -1LL << 40, ~0ULL, (short)x, "cut"));
    PUT(printf("%f %f|% d|%#x|%5c|%-5s|\n", 1.0 / (x - x), -1.0 / (x - x), 5, 255, 'z', "ab"));
}
