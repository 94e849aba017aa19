#include <stdio.h>
#include <stdlib.h>

struct Vec { float x, y, z; };
struct Node { int value; Node *next; };
struct Flags { unsigned a : 2, b : 9; };
static Node tail = {2, 0}, head = {1, &tail};
static const char *names[] = {"zero", "one", "two"};
static int table[3][4] = {{1, 2}, {3}}, *middle = &table[1][0];

Vec add(Vec a, Vec b) { a.x += b.x, a.y += b.y, a.z += b.z; return a; }
Vec flip(const Vec &v) { Vec r = {v.z, v.y, v.x}; return r; }
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int next() { static int count = 10; return count++; }
int bump(int n) { n += 5; return n; }
int clamp(int n) { if (n < 0) return 0; if (n > 9) return 9; return n; }
int &at(int *a, int i) { return a[i]; }
int twice(int n) { return 2 * n; }
long depth(int n) { int local[4] = {n}; return n ? local[0] + depth(n - 1) : 0; }

int main() {
    Vec v = {1, 2, 3};
    v = flip(v), v = add(v, flip(add(v, v)));
    printf("%g %g %g %d\n", v.x, v.y, (fib(3) ? v : flip(v)).z, fib(20));
    for (Node *n = &head; n; n = n->next) printf("%s ", names[n->value]);
    printf("%d %d %d\n", next(), next(), middle[-3]);

    int i = 1, a[4] = {0}, n = 3;
    a[i++] = i, n = bump(n) + n, n = clamp(n) + clamp(-n), at(a, 2) = n, at(a, 2) += at(a, 1);
    printf("%d %d %d %d\n", i, a[1], a[2], n);

    int (*steps[])(int) = {twice, bump, abs};
    for (int k = 0; k < 3; k++) {
        double grown[k + 1][2];
        for (int j = 0; j <= k; j++) grown[j][1] = steps[j](-4);
        printf("%g/%zu ", grown[k][1], sizeof grown);
    }

    Flags &flags = *(Flags *)malloc(sizeof(Flags));
    flags.a = 7, flags.b = 300;
    int state = 0, late;
again:
    switch (state++) {
    case 0: late = 4;
    case 100: case -5: case 7: case 8: case 9: goto again;
    case 1: do { if (--late == 2) continue; printf("%d ", late); } while (late); goto again;
    default: break;
    }
    printf("%d %d %d %ld\n", state, flags.a, flags.b, depth(20000));

    volatile double big = 3e9, minus = -1.5;
    volatile unsigned long long huge = ~0ull;
    printf("%u %llu %d %g %g %d\n", (unsigned)big, (unsigned long long)(big * 5e9), (int)minus, (float)huge, (double)huge, (bool)minus);
}
