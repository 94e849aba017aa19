// Jumps, recursion, references and variables that are set on some paths only.
#include <cstdio>
#include <cstring>
#include <algorithm>

__device__ int classify(int x) {
    int score = 0;
    switch (x % 6) {
    case 0: score += 1;
    case 1: { score += 10; break; }
    case 2: int local; local = x; score = local;
    default: score += 100; if (x > 7) return -score; break;
    case 5: for (int i = 0;; i++) { if (i == x) break; if (i & 1) continue; score += i; }
    }
    return score;
}
__device__ int collatz(int n) {
    int steps = 0;
again:
    if (n == 1) goto done;
    if (n % 2) goto odd;
    n /= 2; steps++;
    goto again;
odd:
    n = 3 * n + 1; steps++;
    goto again;
done:
    return steps;
}
__device__ int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__device__ void split(float x, int &whole, float *rest) { whole = x; *rest = x - whole; }
template <class T> __device__ void order(T &a, T &b) { if (b < a) { T t = a; a = b; b = t; } }
struct Tally { int *to; __device__ ~Tally() { *to += 1000; } };

__global__ void k(int *out) {
    int t = threadIdx.x, *row = out + 10 * t, whole, a[4] = {t, 7 - t, 3}, i = 0, n;
    float rest;
    *row++ = classify(t);
    *row++ = collatz(t + 1);
    *row++ = gcd(t * 12, 18) + 100 * fib(t % 7);
    split(t * 1.25f, whole, &rest);
    *row++ = whole * 100 + rest * 100;
    order(a[0], a[1]), order(a[1], a[t % 2 + 2]);
    *row++ = a[0] * 100 + a[1] * 10 + a[2];
    do n = i++; while (i < t && a[i % 4]++ < 5);
    *row++ = n * 10 + (t > 3 && (i += 2) > 6) + i * 100;
    int value;
    if (t == 2) value = 42;
    *row++ = __shfl_sync(0xfff, value, 2);
    unsigned bits;
    memcpy(&bits, &rest, sizeof bits);
    *row++ = bits >> 20;
    *row = (t & 1 ? a[0] : a[1]) = -t;
    { Tally tally{row}; if (t % 3 == 0) goto last; *row *= 2; }
last:
    row[1] = [&](int by) { return whole += by; }(t) + __popc(t) + (char)(t * 40) + (1u << t >> 2);
}

int main() {
    int *out;
    cudaMallocManaged(&out, 120 * sizeof(int));
    k<<<1, 12>>>(out);
    cudaDeviceSynchronize();
    for (int i = 0; i < 120; i++) printf("%d%c", out[i], i % 10 == 9 ? '\n' : ' ');
    cudaFree(out);
}
