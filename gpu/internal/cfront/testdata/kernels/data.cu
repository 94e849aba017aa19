// Structs, unions, vector types, device variables, pointers in memory and fused arithmetic.
#include <cuda_fp16.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <stdint.h>
#include <stdio.h>
namespace cg = cooperative_groups;

struct Matrix {
    int width;
    float *cells;
    __host__ __device__ float &operator()(int y, int x) const { return cells[y * width + x]; }
    void print() const { for (int i = 0; i < width; i++) printf("%.9g ", (*this)(0, i)); puts(""); }
};
union Word { float f; uint32_t u; uchar4 bytes; };
struct Packed { unsigned low : 3, high : 9; int sign : 2; };
struct Node { int value; Node *next; };
enum class Mode { Add, Scale };
constexpr int primes[] = {2, 3, 5, 7};
__constant__ float2 shift = {0.5f, -1};
__device__ int counter = 3;
__managed__ long total;

template <Mode M> __global__ void change(Matrix m, float by) {
    float &cell = m(0, threadIdx.x);
    if constexpr (M == Mode::Add) cell += by * shift.x + shift.y; else cell = cell * by - by * by;
}
__global__ void pun(uint32_t *out) {
    Word w = {threadIdx.x + 0.1f};
    w.bytes.x ^= 0xff;
    Packed p = {threadIdx.x + 6, 500, -1};
    p.high += 20;
    half2 h = __hfma2(__floats2half2_rn(0.1f, w.f), __float2half2_rn(3), __float2half2_rn(0.7f));
    constexpr int third = primes[2];
    reinterpret_cast<uint4 *>(out)[threadIdx.x] = make_uint4(w.u, p.low + p.high + p.sign, __half_as_ushort(h.x) << 16 | __half_as_ushort(h.y), third);
}
__global__ void pun(double *out) { *out = sizeof(Packed); }
__global__ void chain(Node *nodes, Node **head) {
    nodes[threadIdx.x] = {int(threadIdx.x * threadIdx.x), threadIdx.x ? nodes + threadIdx.x - 1 : nullptr};
    if (threadIdx.x == blockDim.x - 1) *head = &nodes[threadIdx.x];
}
__global__ void walk(Node **head) {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    int sum = 0;
    for (Node *n = *head; n; n = n->next) sum += n->value * (tile.thread_rank() + 1);
    sum = cg::reduce(tile, sum, cg::plus<int>());
    if (tile.thread_rank() == 0) atomicAdd(&counter, sum);
    __syncthreads();
    if (threadIdx.x == 0) total += counter, printf("%s %ld %.2f\n", "walked", total, 0.125f);
}

struct Label { char *text; };
__global__ void say(Label *label) { printf("%s %d%%\n", label->text, 5); }

int main() {
    Matrix m = {4};
    cudaMallocManaged(&m.cells, 4 * sizeof(float));
    for (int i = 0; i < 4; i++) m(0, i) = 1.f / (i + 3);
    change<Mode::Add><<<1, 4>>>(m, 0.3f);
    change<Mode::Scale><<<1, 4>>>(m, 1.7f);
    uint32_t *words, copy[12];
    cudaMalloc(&words, sizeof copy);
    pun<<<1, 3>>>(words);
    cudaMemcpy(copy, words, sizeof copy, cudaMemcpyDeviceToHost);
    pun<<<1, 1>>>((double *)words);
    m.print();
    for (uint32_t w : copy) printf("%x ", w);
    Node *nodes, **head;
    cudaMallocManaged(&nodes, 5 * sizeof *nodes), cudaMallocManaged(&head, sizeof *head);
    chain<<<1, 5>>>(nodes, head);
    cudaDeviceSynchronize();
    printf("%d %d\n", (*head)->next->value, int(*head - nodes));
    total = 7;
    walk<<<1, 16>>>(head);
    cudaDeviceSynchronize();
    printf("%ld\n", total);
    Label *label = (Label *)head;
    label->text = strcpy((char *)nodes, "kept");
    say<<<1, 1>>>(label);
    cudaDeviceSynchronize();
    cudaFree(m.cells), cudaFree(words), cudaFree(nodes), cudaFree(head);
}
