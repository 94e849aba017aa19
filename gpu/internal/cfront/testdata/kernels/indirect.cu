// What only the simulator runs: virtual calls, pointers to functions, and launches from kernels.
#include <cstdio>

struct Shape { __device__ virtual int area() const = 0; };
struct Square : Shape { int side; __device__ Square(int s) : side(s) {} __device__ int area() const override { return side * side; } };
struct Line : Shape { __device__ int area() const override { return 0; } };
__device__ int twice(int x) { return 2 * x; }
__device__ int negate(int x) { return -x; }
__device__ int (*table[])(int) = {twice, negate};

__global__ void child(int *out, int2 by) { out[threadIdx.x] = out[threadIdx.x] * by.x + by.y; }
__global__ void parent(int *out, int (*given)(int)) {
    Square square(threadIdx.x);
    Line line;
    const Shape *s = threadIdx.x % 3 ? (Shape *)&square : &line;
    out[threadIdx.x] = table[threadIdx.x & 1](s->area()) + given(1);
    __syncthreads();
    if (threadIdx.x == 0) child<<<1, 3>>>(out + 3, make_int2(10, 1));
}

int main() {
    int *out, (*second)(int);
    cudaMallocManaged(&out, 6 * sizeof(int));
    cudaMemcpyFromSymbol(&second, table, sizeof second, sizeof second);
    parent<<<1, 6>>>(out, second);
    cudaDeviceSynchronize();
    for (int i = 0; i < 6; i++) printf("%d ", out[i]);
    puts("");
    cudaFree(out);
}
