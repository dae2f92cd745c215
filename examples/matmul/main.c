/* Reads two n x n matrices of raw doubles from stdin, and writes their product to stdout. */
#include <stdio.h>
#include <stdlib.h>

void matmul(int n, const double *a, const double *b, double *c);

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int n = atoi(argv[1]);
    size_t size = (size_t)n * n;
    double *a = calloc(3 * size, sizeof *a);
    if (!a || fread(a, sizeof *a, 2 * size, stdin) != 2 * size) return 1;
    matmul(n, a, a + size, a + 2 * size);
    return fwrite(a + 2 * size, sizeof *a, size, stdout) != size;
}
