// Bit b of bits[k, w] is valid[32 w + b, k].
__global__ void pack(const char* valid, unsigned* bits,
                     int n, int m)
{
    int k = blockIdx.x * blockDim.x + threadIdx.x;
    int w = blockIdx.y, words = (n + 31) / 32;
    if (k < m) {
        unsigned word = 0;
        for (int i = 32 * w; i < min(32 * w + 32, n); i++)
            word |= unsigned(valid[i * m + k]) << (i % 32);
        bits[k * words + w] = word;
    }
}

// A block for each j. One load serves 32 values of i.
__global__ void pairs(const char* valid, const int* partner,
                      const int* count, const unsigned* bits,
                      int* out, int n, int m)
{
    int j = blockIdx.x, words = (n + 31) / 32;
    int w = j / 32 + threadIdx.x;
    for (; w < words; w += blockDim.x) {
        int sum[32] = {};
        for (int k0 = 0; k0 < m; k0 += 255) {
            // 32 counters of a byte: one addition feeds four.
            unsigned bytes[8] = {};
            for (int k = k0; k < min(k0 + 255, m); k++)
                if (!valid[j * m + k]) {
                    int column = partner[j * m + k];
                    unsigned word = bits[column * words + w];
                    for (int b = 0; b < 8; b++)
                        bytes[b] += (word >> b) & 0x01010101;
                }
            for (int b = 0; b < 32; b++)
                sum[b] += (bytes[b % 8] >> (b / 8 * 8)) & 255;
        }
        for (int b = 0; b < 32; b++) {
            int i = 32 * w + b;
            if (i < n && j <= i)
                out[i * n + j] = m - count[i] - sum[b];
        }
    }
}
