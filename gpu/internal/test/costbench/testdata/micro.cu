// Microbenchmarks for the constants in internal/run/device. Each isolates one property of the card.
//
//	nvcc -O3 -arch=native -o micro micro.cu && ./micro
#include <algorithm>
#include <cstdio>
#include <vector>

#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define ALL (gridDim.x * blockDim.x)
#define ROUNDS 1024
#define REPEAT _Pragma("unroll 16") for (int r = 0; r < ROUNDS; r++)

cudaStream_t stream;
float *a, *b;
long long *ticks;
int sms;
double empty, gigahertz;

// The median microseconds of a launch between two events in a graph, as Warpbook times one.
template <class F> double timed(F launch) {
  cudaEvent_t start, end;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaEventCreate(&start), cudaEventCreate(&end);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaEventRecordWithFlags(start, stream, cudaEventRecordExternal);
  launch();
  cudaEventRecordWithFlags(end, stream, cudaEventRecordExternal);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph, 0);
  std::vector<float> times(11);
  for (float &t : times) {
    cudaGraphLaunch(instance, stream), cudaStreamSynchronize(stream);
    cudaEventElapsedTime(&t, start, end);
  }
  if (cudaError_t e = cudaGetLastError()) printf("%s\n", cudaGetErrorString(e));
  std::sort(times.begin(), times.end());
  return times[5] * 1e3;
}
#define SHARED(k, grid, block, bytes, ...) (timed([&] { k<<<grid, block, bytes, stream>>>(__VA_ARGS__); }) - empty)
#define TIME(k, grid, block, ...) SHARED(k, grid, block, 0, __VA_ARGS__)
// Cycles of an SM for each round of each warp, with 32 warps on every SM; and of one warp alone.
#define THROUGHPUT(k, ...) (TIME(k, sms * 4, 256, __VA_ARGS__) * 1e3 * gigahertz / ROUNDS / 32)
#define LATENCY(k, ...) (TIME(k, 1, 32, __VA_ARGS__) * 1e3 * gigahertz / ROUNDS)

__device__ unsigned mix(unsigned h) { return h *= 2654435761u, h ^= h >> 15, h *= 2246822519u, h ^ h >> 13; }

__global__ void nothing() {}
__global__ void spin(long long n) { for (long long t = clock64(); clock64() - t < n;); }
__global__ void ring(unsigned *p, unsigned lines) { for (unsigned i = ID; i < lines; i += ALL) p[i * 32] = (i * 1664525u + 1013904223u) % lines * 32; }
__global__ void chase(unsigned *p, int warm, long long *out) {
  unsigned at = 0;
  for (int i = 0; i < warm; i++) at = p[at];
  long long t = clock64();
  REPEAT at = p[at];
  out[1] = at, out[0] = clock64() - t;
}
__global__ void copy4(float4 *from, float4 *to) { to[ID] = from[ID]; }
__global__ void read4(float4 *from, float *to) { float4 v = from[ID]; if (v.x + v.y + v.z + v.w == 7) *to = 1; }
__global__ void write4(float4 *to) { to[ID] = float4{}; }
__global__ void copyLoop(float *from, float *to, int n) {
#pragma unroll 1
  for (int i = ID; i < n; i += ALL) to[i] = from[i];
}
__global__ void fromL1(float *p, int stride, int zero, float *out) {
  float sum = 0;
  p += threadIdx.x % 32 * stride;
  REPEAT sum += p[r * zero];
  if (sum == 7) *out = sum;
}
// Each group of so many lanes goes to its own random line among the first words.
__device__ unsigned scattered(int r, int group, unsigned words) { return (mix(ID / group * ROUNDS + r) * 32 + ID % group) & (words - 1); }
__global__ void gather(float *p, int group, unsigned words, float *out) {
  float sum = 0;
#pragma unroll 8
  for (int r = 0; r < 128; r++) sum += __ldcg(p + scattered(r, group, words));
  if (sum == 7) *out = sum;
}
__global__ void scatter(float *p, int group, unsigned words) { for (int r = 0; r < 128; r++) p[scattered(r, group, words)] = 0; }
template <class T> __global__ void spreadAtomic(T *p, int group, unsigned words) { for (int r = 0; r < 128; r++) atomicAdd(p + scattered(r, group, words), T(r)); }
template <class T> __global__ void hotAtomic(T *p, unsigned words, bool random) { atomicAdd(p + ((random ? mix(ID) : ID) & (words - 1)), T(ID & 3)); }
template <class T> __global__ void oneAtomic(T *p, int lanes) { if (threadIdx.x % 32 < lanes) atomicAdd(p, T(ID & 3)); }
template <class T> __global__ void sharedAtomic(int words, bool one, T *out) {
  __shared__ T s[256];
  s[threadIdx.x] = 0, __syncthreads();
  T *p = s + (threadIdx.x & ~31) + threadIdx.x % words;
  if (one) { REPEAT atomicAdd(p, T(1)); } else { REPEAT atomicAdd(p, T(threadIdx.x)); }
  __syncthreads(), out[ID] = s[threadIdx.x];
}
template <class T> __global__ void sharedLoad(int lanes, int zero, float *out) {
  __shared__ T s[256];
  s[threadIdx.x] = T{}, __syncthreads();
  float sum = 0;
  REPEAT {
    T v = s[threadIdx.x / lanes + r * zero];
    for (int i = 0; i < sizeof v / 4; i++) sum += ((float *)&v)[i];
  }
  out[ID] = sum;
}
__global__ void sharedChase(int *out) {
  __shared__ int s[32];
  int at = s[threadIdx.x] = threadIdx.x ^ 1;
  __syncthreads();
  REPEAT at = s[at];
  out[ID] = at;
}
__global__ void barriers() { REPEAT __syncthreads(); }

#define FUNCTION(name, T, expression) \
  __global__ void name(T *out, T y) { T x = y + threadIdx.x % 2; REPEAT x = expression; out[ID] = x; }
#define FLOATS(name, expression) FUNCTION(name##32, float, expression) FUNCTION(name##64, double, expression)
FLOATS(fma, x * y + y) FLOATS(div, y / x) FLOATS(sqrt, sqrt(x)) FLOATS(rsqrt, rsqrt(x)) FLOATS(exp, exp(-x)) FLOATS(log, log(x + y))
FLOATS(sin, sin(x)) FLOATS(tanh, tanh(x)) FLOATS(pow, pow(y, -x)) FLOATS(shuffle, __shfl_xor_sync(~0u, x, 1) + y) FLOATS(floor, floor(x) + y)
FUNCTION(xorShift, int, (x >> 3) ^ y) FUNCTION(mulAdd, int, x * x + y)
FUNCTION(quotient32, int, 1000000 / x + y) FUNCTION(quotient64, long long, 1000000 / x + y)

int main() {
  cudaDeviceProp p;
  cudaGetDeviceProperties(&p, 0), cudaStreamCreate(&stream);
  sms = p.multiProcessorCount;
  cudaMalloc(&a, 1 << 30), cudaMalloc(&b, 1 << 30), cudaMalloc(&ticks, 16), cudaMemset(a, 0, 1 << 30), cudaMemset(b, 0, 1 << 30);
  cudaDeviceSynchronize();
  TIME(spin, sms, 32, 20000000);
  empty = TIME(nothing, 1, 32);
  gigahertz = 2e3 / TIME(spin, sms, 32, 2000000);
  printf("%s: %d SMs, %.3f GHz, L2 %d MiB, empty launch %.2f us\n", p.name, sms, gigahertz, p.l2CacheSize >> 20, empty);
  cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, p.sharedMemPerBlockOptin);
  for (int block : {32, 128, 256, 512, 1024})
    printf("blocks of %d: %.3f ns each; alone on an SM %.0f cycles; barrier %.1f cycles\n", block, TIME(nothing, 100000, block) / 100,
           SHARED(nothing, sms * 200, block, p.sharedMemPerBlockOptin) * 5 * gigahertz, TIME(barriers, 1, block) * 1e3 * gigahertz / ROUNDS);
  printf("barrier: %.2f cycles of an SM a warp\n", THROUGHPUT(barriers));
  for (int kib : {16, 4096, 1 << 19}) {
    long long t;
    ring<<<1024, 256>>>((unsigned *)b, kib * 8), chase<<<1, 1>>>((unsigned *)b, kib <= 4096 ? kib * 8 : 0, ticks);
    cudaMemcpy(&t, ticks, 8, cudaMemcpyDeviceToHost);
    printf("latency in %d KiB: %lld cycles\n", kib, t / ROUNDS);
  }
  printf("latency of shared memory: %.1f cycles\n", LATENCY(sharedChase, (int *)b));
  for (int mib : {4, 8, 16, 24, 32, 40, 48, 64, 96, 128, 512}) {
    double kb = mib * 1048.576;
    printf("%d MiB in all, GB/s: read %.0f, write %.0f, copy %.0f\n", mib, kb / TIME(read4, mib * 128, 512, (float4 *)a, b),
           kb / TIME(write4, mib * 128, 512, (float4 *)b), kb / TIME(copy4, mib * 64, 512, (float4 *)a, (float4 *)b));
  }
  for (int warps : {1, 4, 8, 16, 32, 48, 64})
    printf("copy with one load in flight in each of %d warps an SM: %.0f GB/s\n", warps,
           8 * 33554.432 / TIME(copyLoop, sms * std::min(warps, 4), 32 * std::max(1, warps / 4), a, b, 1 << 25));
  for (int stride : {0, 1, 2, 4, 8, 16, 32, 33, 40, 1024, 1025}) printf("L1 hit, lanes %d words apart: %.2f cycles\n", stride, THROUGHPUT(fromL1, a, stride, 0, b));
  for (unsigned words : {1u << 21, 1u << 27})
    for (int group : {1, 8, 32})
      for (int blocks : {8, sms * 8}) {
        double groups = blocks * 256.0 * 128 / group / 1e3;
        printf("%u MiB, %d blocks, %d lanes a line, lines a ns: load %.2f, store %.2f, atomic %.2f\n", words >> 18, blocks, group,
               groups / TIME(gather, blocks, 256, a, group, words, b), groups / TIME(scatter, blocks, 256, b, group, words),
               groups / TIME(spreadAtomic<int>, blocks, 256, (int *)b, group, words));
      }
  for (int lanes : {1, 32})
    printf("%d lanes on one address, ns a warp: int %.2f, float %.2f, double %.2f\n", lanes, TIME(oneAtomic<int>, 4096, 256, (int *)b, lanes) / 32.768,
           TIME(oneAtomic<float>, 4096, 256, b, lanes) / 32.768, TIME(oneAtomic<double>, 4096, 256, (double *)b, lanes) / 32.768);
  for (unsigned words : {1, 8, 32, 256, 4096})
    printf("atomics on %u words, ns a warp: in order int %.2f, float %.2f; at random int %.2f, float %.2f\n", words,
           TIME(hotAtomic<int>, 4096, 256, (int *)b, words, false) / 32.768, TIME(hotAtomic<float>, 4096, 256, b, words, false) / 32.768,
           TIME(hotAtomic<int>, 4096, 256, (int *)b, words, true) / 32.768, TIME(hotAtomic<float>, 4096, 256, b, words, true) / 32.768);
  for (int words : {32, 8, 1})
    printf("shared atomics of a warp on %d words, cycles: int %.1f, increment %.1f, float %.1f\n", words, THROUGHPUT(sharedAtomic<int>, words, false, (int *)b),
           THROUGHPUT(sharedAtomic<int>, words, true, (int *)b), THROUGHPUT(sharedAtomic<float>, words, false, b));
  for (int lanes : {1, 16, 32})
    printf("shared load, %d lanes an address, cycles: 4 bytes %.2f, 16 bytes %.2f\n", lanes, THROUGHPUT(sharedLoad<float>, lanes, 0, b), THROUGHPUT(sharedLoad<float4>, lanes, 0, b));
#define SHOW(name, T) printf(#name ": %.2f cycles of an SM, latency %.1f\n", THROUGHPUT(name, (T *)b, (T)1.5), LATENCY(name, (T *)b, (T)1.5));
#define BOTH(name) SHOW(name##32, float) SHOW(name##64, double)
  BOTH(fma) BOTH(div) BOTH(sqrt) BOTH(rsqrt) BOTH(exp) BOTH(log) BOTH(sin) BOTH(tanh) BOTH(pow) BOTH(shuffle) BOTH(floor)
  SHOW(xorShift, int) SHOW(mulAdd, int) SHOW(quotient32, int) SHOW(quotient64, long long)
}
