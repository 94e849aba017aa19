// C's declarations, initializers, control flow and arithmetic.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Node { int value; struct Node *next; } Node;
typedef int (*Compare)(const void *, const void *);
typedef struct { char name[8]; double weights[2]; } Row;
static Row rows[] = {"one", 1, 2, {"two", {3}}};
const char *words[] = {"a", "b" "c", R"(d\n)"};
int grid[2][3] = {{1, 2}, {4, 5, 6}}, *corner = &grid[1][2], (*row)[3] = grid + 1;
Node last = {2, NULL}, first = {.value = 1, .next = &last};

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int sum(int n, ...) {
    va_list rest;
    va_start(rest, n);
    int s = 0;
    while (n--) s += va_arg(rest, int);
    va_end(rest);
    return s;
}
int next() { static int n; return ++n; }
void pair(int a, int b) { printf("%d %d\n", a, b); }

int main(void) {
    printf("%zu %s %g %g %s %d %d %d\n", sizeof rows, rows[1].name, rows[0].weights[1], rows[1].weights[1], words[2], *corner, (*row)[1], first.next->value);
    int n = 3, m = 4, v[] = {3, 1, 2};
    Compare order = ascending;
    qsort(v, sizeof v / sizeof *v, sizeof(int), order);
    float matrix[n][m];
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) matrix[i][j] = i * m + j;
    printf("%d %d %zu %g %d\n", v[0], 2[v], sizeof matrix, matrix[2][1], sum(3, 1, 'a', true));
    for (int i = 0; i < 5; i++) switch (i) {
        case 0: continue;
        case 1: printf("one ");
        default: printf("other "); break;
        case 3: { printf("three "); }
    }
again:
    if (--n) goto again;
    do n += 2; while (n < 5);
    uint8_t small = 250;
    small += 10;
    long big = 1L << 40 | 0x7f;
    printf("%d %d %ld %u %d %d %g %zu %zu\n", n, small, big >> 3, -1 / 2u, -7 % 3, '\377', 7 / 2 * 1e-1f, sizeof(1 ? 'a' : 1L), offsetof(Row, weights[1]));
    (n > m ? n : m) = 0;
    int *p = v, k = (*p++ = 5, *p);
    printf("%d %d %d %td %d\n", n, m, k, p - v, (int){8});
    pair(next(), next());
}
