// The product as one would write it for a CPU. Prints the seconds that it takes.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char** argv)
{
    int n = atoi(argv[1]);
    float *a = malloc(4L * n * n), *b = malloc(4L * n * n), *c = malloc(4L * n * n);
    for (int i = 0; i < n * n; i++) a[i] = b[i] = c[i] = rand() / (float)RAND_MAX;
    clock_t start = clock();
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) {
            float sum = 0.0f;
            for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }
    printf("%f %f\n", (clock() - start) / (double)CLOCKS_PER_SEC, c[rand() % (n * n)]);
}
