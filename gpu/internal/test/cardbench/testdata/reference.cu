// The kernels of kernels.go as a CUDA programmer writes them: 32-bit indices and no checks.
// For each this prints its name, the median milliseconds and the sum of its output.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void saxpy(int n, float a, const float *x, const float *y, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a * x[i] + y[i];
}

__global__ void reduce(int n, const float *in, float *out) {
    __shared__ float part[256];
    int me = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    part[me] = i < n ? in[i] : 0;
    __syncthreads();
    for (int step = 128; step > 0; step /= 2) {
        if (me < step) part[me] += part[me + step];
        __syncthreads();
    }
    if (me == 0) out[blockIdx.x] = part[0];
}

__global__ void tiled(int n, const float *a, const float *b, float *out) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * blockDim.y + y, col = blockIdx.x * blockDim.x + x;
    float sum = 0;
    for (int base = 0; base < n; base += 16) {
        float l = row < n && base + x < n ? a[row * n + base + x] : 0;
        float r = col < n && base + y < n ? b[(base + y) * n + col] : 0;
        left[y][x] = l;
        right[y][x] = r;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < n && col < n) out[row * n + col] = sum;
}

__global__ void histogram(int n, const unsigned char *data, int *out) {
    __shared__ int bins[256];
    int me = threadIdx.x;
    bins[me] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + me; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[data[i]], 1);
    __syncthreads();
    atomicAdd(&out[me], bins[me]);
}

__global__ void blur(int n, const unsigned char *in, unsigned char *out) {
    int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
    if (px >= n || py >= n) return;
    int sum = 0, count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int x = px + dx, y = py + dy;
            if (x >= 0 && x < n && y >= 0 && y < n) {
                sum += in[y * n + x];
                count++;
            }
        }
    out[py * n + px] = sum / count;
}

__global__ void matmul(int n, const float *a, const float *b, float *out) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n && col < n) {
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
        out[row * n + col] = sum;
    }
}

__global__ void sparse(int n, const int *starts, const int *columns, const float *values, const float *x, float *out) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n) {
        float sum = 0;
        for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
        out[row] = sum;
    }
}

__global__ void collatz(int n, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int steps = 0;
        for (unsigned long long v = i + 1; v != 1; steps++) v = v % 2 == 0 ? v / 2 : 3 * v + 1;
        out[i] = steps;
    }
}

void check(cudaError_t e) {
    if (e != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(e)), exit(1);
}

// The inputs are those of cardbench_test.go.
unsigned noise(unsigned i) {
    i *= 2654435761u;
    return (i ^ i >> 15) * 2246822519u >> 24;
}

template <class T, class F> T *filled(int n, F value) {
    std::vector<T> host(n);
    for (int i = 0; i < n; i++) host[i] = value(i);
    T *device;
    check(cudaMalloc(&device, sizeof(T) * n));
    check(cudaMemcpy(device, host.data(), sizeof(T) * n, cudaMemcpyHostToDevice));
    return device;
}

float *floats(int n) { return filled<float>(n, [](int i) { return noise(i) / 256.f; }); }
unsigned char *bytes(int n) { return filled<unsigned char>(n, noise); }

template <class T, class F> void report(const char *name, int size, F launch) {
    T *out = filled<T>(size, [](int) { return 0; });
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    std::vector<float> times(WARM_UPS + REPEATS);
    for (float &time : times) {
        check(cudaEventRecord(start));
        launch(out);
        check(cudaGetLastError());
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&time, start, end));
    }
    std::sort(times.begin() + WARM_UPS, times.end());
    std::vector<T> host(size);
    check(cudaMemcpy(host.data(), out, sizeof(T) * size, cudaMemcpyDeviceToHost));
    double sum = 0;
    for (T v : host) sum += v;
    printf("%s %g %.17g\n", name, times[WARM_UPS + REPEATS / 2], sum);
}

int main() {
    const int line = 1 << 27, side = 2048, image = 8192, rows = 1 << 22;
    float *x = floats(line), *y = floats(line);
    unsigned char *data = bytes(2 * line);
    int *starts = filled<int>(rows + 1, [](int i) { return 16 * i + noise(i) % 16; });
    int *columns = filled<int>(16 * rows + 16, [=](int i) { return (i / 16 + noise(i)) % rows; });
    dim3 tile(16, 16), matrix(side / 16, side / 16);
    report<float>("saxpy", line, [=](float *out) { saxpy<<<line / 256, 256>>>(line, 3, x, y, out); });
    report<float>("reduce", line / 256, [=](float *out) { reduce<<<line / 256, 256>>>(line, x, out); });
    report<float>("tiled", side * side, [=](float *out) { tiled<<<matrix, tile>>>(side, x, y, out); });
    report<int>("histogram", 256, [=](int *out) { histogram<<<4096, 256>>>(2 * line, data, out); });
    report<unsigned char>("blur", image * image, [=](unsigned char *out) { blur<<<dim3(image / 16, image / 16), tile>>>(image, data, out); });
    report<float>("matmul", side * side, [=](float *out) { matmul<<<matrix, tile>>>(side, x, y, out); });
    report<float>("sparse", rows, [=](float *out) { sparse<<<rows / 256, 256>>>(rows, starts, columns, x, y, out); });
    report<int>("collatz", rows, [=](int *out) { collatz<<<rows / 256, 256>>>(rows, out); });
}
