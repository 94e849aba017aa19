// Prints the least time of each kernel, in milliseconds.
#include <cstdio>
const int N = 1 << 27, Side = 2048, Tile = 16;

__global__ void saxpy(const float *__restrict__ x, float *__restrict__ y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += 2 * x[i];
}
__global__ void reduce(const float *x, float *sums) {
    __shared__ float s[256];
    s[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (int step = 128; step > 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step) s[threadIdx.x] += s[threadIdx.x + step];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = s[0];
}
__global__ void matmul(const float *a, float *c) {
    __shared__ float rows[Tile][Tile], columns[Tile][Tile];
    int y = blockIdx.y * Tile + threadIdx.y, x = blockIdx.x * Tile + threadIdx.x;
    float sum = 0;
    for (int at = 0; at < Side; at += Tile) {
        rows[threadIdx.y][threadIdx.x] = a[y * Side + at + threadIdx.x];
        columns[threadIdx.y][threadIdx.x] = a[(at + threadIdx.y) * Side + x];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < Tile; k++) sum += rows[threadIdx.y][k] * columns[k][threadIdx.x];
        __syncthreads();
    }
    c[y * Side + x] = sum;
}
__global__ void waves(const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = sinf(x[i] + i) * expf(-x[i]) / sqrtf(i + 1.f);
}

template <class F> void time(const char *name, F launch) {
    cudaEvent_t start, stop;
    cudaEventCreate(&start), cudaEventCreate(&stop);
    float least = 1e9, ms;
    for (int i = 0; i < 20; i++) {
        cudaEventRecord(start);
        launch();
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&ms, start, stop);
        least = fminf(least, ms);
    }
    printf("%s %f\n", name, least);
}

int main() {
    float *x, *y;
    cudaMalloc(&x, N * sizeof(float)), cudaMalloc(&y, N * sizeof(float));
    cudaMemset(x, 0, N * sizeof(float)), cudaMemset(y, 0, N * sizeof(float));
    time("saxpy", [&] { saxpy<<<N / 256, 256>>>(x, y); });
    time("reduce", [&] { reduce<<<N / 256, 256>>>(x, y); });
    time("matmul", [&] { matmul<<<dim3(Side / Tile, Side / Tile), dim3(Tile, Tile)>>>(x, y); });
    time("waves", [&] { waves<<<N / 256, 256>>>(x, y); });
    cudaFree(x), cudaFree(y);
}
