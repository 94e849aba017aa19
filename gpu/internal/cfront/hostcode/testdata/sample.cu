#include <stdio.h>
#include <vector>

struct Pair {
    float x, y;
    Pair operator+(Pair o) const { return {x + o.x, y + o.y}; }
};
__constant__ int table[2] = {1, 2};
__global__ void kernel(float *v, Pair p) {}

float dot(const float *a, const std::vector<float> &b, int n) {
    float sum;
    if (n > 0) sum = 0;
    for (int i = 0; i < n; i++) sum += a[2 * i + 1] * b[i];
    return sum;
}
float (*use)(const float *, const std::vector<float> &, int) = dot;

int main(int argc, char **argv) {
    Pair p = {1, 2};
    for (size_t i = 0; i < 10 && p.x < 5; i++) p = p + p;
    switch (argc) {
    case 1: printf("%f\n", p.y); break;
    default: kernel<<<1, 32>>>(0, {3, 4});
    }
}
