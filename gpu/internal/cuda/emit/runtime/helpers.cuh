// What Go has and C lacks. A kernel gets only the definitions that it uses.

//: Array
// A Go array, which can be copied, passed and returned.
template <class T, int N> struct Array {
    T at[N];
    __device__ T &operator[](long long i) { return at[i]; }
};

//: Slice
// A Go slice.
template <class T> struct Slice {
    T *data;
    LENGTH len, cap;
};

//: go_vector
// Elements that move in one request, as those of a float4 do. A thread's own array may not be aligned.
template <class T, int N> struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) go_vector { Array<T, N> array; };
template <int N, class T> __device__ Array<T, N> go_load(const T *p) {
    if (!__isGlobal(p) && !__isShared(p)) return *(const Array<T, N> *)p;
    go_vector<T, N> v = *(const go_vector<T, N> *)p;
    return v.array;
}
template <int N, class T> __device__ void go_store(T *p, Array<T, N> v) {
    if (!__isGlobal(p) && !__isShared(p)) *(Array<T, N> *)p = v;
    else *(go_vector<T, N> *)p = go_vector<T, N>{v};
}

//: go_half
// The instructions behind cuda_fp16.h, on the bits of a __half.
#define GO_HALF(name, To, parameters, instruction, to, ...)             \
    __device__ __forceinline__ To name parameters {                     \
        To result;                                                      \
        asm(instruction : "=" to(result) : __VA_ARGS__);                \
        return result;                                                  \
    }
typedef unsigned short go_half;
GO_HALF(go_float2half, go_half, (float x), "cvt.rn.f16.f32 %0, %1;", "h", "f"(x))
GO_HALF(go_double2half_bits, go_half, (double x), "cvt.rn.f16.f64 %0, %1;", "h", "d"(x))
GO_HALF(go_half2float, float, (go_half x), "cvt.f32.f16 %0, %1;", "f", "h"(x))
GO_HALF(go_hadd, go_half, (go_half x, go_half y), "add.rn.f16 %0, %1, %2;", "h", "h"(x), "h"(y))
GO_HALF(go_hsub, go_half, (go_half x, go_half y), "sub.rn.f16 %0, %1, %2;", "h", "h"(x), "h"(y))
GO_HALF(go_hmul, go_half, (go_half x, go_half y), "mul.rn.f16 %0, %1, %2;", "h", "h"(x), "h"(y))
GO_HALF(go_hfma, go_half, (go_half x, go_half y, go_half z), "fma.rn.f16 %0, %1, %2, %3;", "h", "h"(x), "h"(y), "h"(z))
__device__ __forceinline__ go_half go_double2half(double x) { return x != x ? 0x7fff : go_double2half_bits(x); }

//: go_warp_reduce
// Cards before Ampere have no instruction for a reduction.
#if __CUDA_ARCH__ < 800
#define GO_WARP_REDUCE(name, sync, combined)                             \
    template <class T> __device__ T name(unsigned mask, T v) { \
        unsigned rest = __ballot_sync(mask, true);                      \
        T x = __shfl_sync(mask, v, __ffs(rest) - 1);                    \
        while (rest &= rest - 1) {                                      \
            T y = __shfl_sync(mask, v, __ffs(rest) - 1);                \
            x = combined;                                               \
        }                                                               \
        return x;                                                       \
    }
#else
#define GO_WARP_REDUCE(name, sync, combined)                             \
    template <class T> __device__ T name(unsigned mask, T v) { return sync(mask, v); }
#endif
GO_WARP_REDUCE(go_reduce_add, __reduce_add_sync, (unsigned)x + y)
GO_WARP_REDUCE(go_reduce_min, __reduce_min_sync, min(x, y))
GO_WARP_REDUCE(go_reduce_max, __reduce_max_sync, max(x, y))
GO_WARP_REDUCE(go_reduce_and, __reduce_and_sync, x & y)
GO_WARP_REDUCE(go_reduce_or, __reduce_or_sync, x | y)
GO_WARP_REDUCE(go_reduce_xor, __reduce_xor_sync, x ^ y)

//: go_shift_left
// In C, a shift by the width or more is undefined.
template <class T> __device__ T go_shift_left(T x, unsigned long long n) {
    return n < 8 * sizeof(T) ? (T)((unsigned long long)x << n) : (T)0;
}

//: go_shift_right
// In C, a shift by the width or more is undefined.
template <class T> __device__ T go_shift_right(T x, unsigned long long n) {
    return n < 8 * sizeof(T) ? (T)(x >> n) : (T)(x < 0 ? -1 : 0);
}

//: go_abs
template <class T> __device__ T go_abs(T x) { return x < 0 ? (T)(0 - (unsigned long long)x) : x; }

//: go_trailing_zeros
template <class T> __device__ int go_trailing_zeros(T x) {
    return x == 0 ? 8 * sizeof(T) : (sizeof(T) == 8 ? __ffsll(x) : __ffs(x)) - 1;
}

//: go_atomic_extreme
// CUDA has no atomicMin or atomicMax for floats. NaN wins, and -0 is below +0.
template <bool lowest, class T, class Bits> __device__ T go_atomic_extreme(Bits *p, T x) {
    union { T value; Bits bits; } old, mine = {x};
    old.bits = *(volatile Bits *)p;
    while (old.value == old.value) {
        bool beats = x == old.value ? (lowest ? mine.bits > old.bits : mine.bits < old.bits)
                                    : !(lowest ? x > old.value : x < old.value);
        Bits expected = old.bits;
        if (!beats || (old.bits = atomicCAS(p, expected, mine.bits)) == expected) break;
    }
    return old.value;
}
template <bool lowest> __device__ float go_atomic_extreme(float *p, float x) {
    return go_atomic_extreme<lowest, float, unsigned>((unsigned *)p, x);
}
template <bool lowest> __device__ double go_atomic_extreme(double *p, double x) {
    return go_atomic_extreme<lowest, double, unsigned long long>((unsigned long long *)p, x);
}

//: go_convert
// The instructions go_convert, where C's casts are undefined; not all of them take NaN to 0.
template <class T> __device__ T go_convert(float);
template <class T> __device__ T go_convert(double);
#define GO_CONVERT(To, From, instruction, to, from)                     \
    template <> __device__ __forceinline__ To go_convert<To>(From x) {  \
        To n;                                                           \
        asm("cvt.rzi." instruction " %0, %1;" : "=" to(n) : from(x));   \
        return sizeof(To) + sizeof(From) > 8 && x != x ? 0 : n;         \
    }
GO_CONVERT(int, float, "s32.f32", "r", "f")
GO_CONVERT(int, double, "s32.f64", "r", "d")
GO_CONVERT(unsigned, float, "u32.f32", "r", "f")
GO_CONVERT(unsigned, double, "u32.f64", "r", "d")
GO_CONVERT(long long, float, "s64.f32", "l", "f")
GO_CONVERT(long long, double, "s64.f64", "l", "d")
GO_CONVERT(unsigned long long, float, "u64.f32", "l", "f")
GO_CONVERT(unsigned long long, double, "u64.f64", "l", "d")

//: go_fmin
// The instructions put -0 below +0, as Go does, but only the newer ones let NaN win.
#define GO_EXTREME(name, T, instruction, reg, drops_nan)                \
    __device__ __forceinline__ T name(T x, T y) {                       \
        T z;                                                            \
        asm(instruction " %0, %1, %2;" : "=" reg(z) : reg(x), reg(y));  \
        return drops_nan && (x != x || y != y) ? x + y : z;             \
    }
#if __CUDA_ARCH__ >= 800
GO_EXTREME(go_fmin, float, "min.NaN.f32", "f", false)
GO_EXTREME(go_fmax, float, "max.NaN.f32", "f", false)
#else
GO_EXTREME(go_fmin, float, "min.f32", "f", true)
GO_EXTREME(go_fmax, float, "max.f32", "f", true)
#endif
GO_EXTREME(go_fmin, double, "min.f64", "d", true)
GO_EXTREME(go_fmax, double, "max.f64", "d", true)

//: go_int16
// The instructions for 16 bits are not to be trusted: in CUDA 13.0, ptxas widens the
// negation of -32768 to 32768. Extending the sign ourselves keeps it from trying.
__device__ __forceinline__ short go_int16(unsigned short bits) {
    int n;
    asm("prmt.b32 %0, %1, 0, 0x9910;" : "=r"(n) : "r"((unsigned)bits));
    return n;
}

//: go_reduce
// The instructions for an atomic whose result is not used. Given atomicAdd in a loop
// instead, ptxas 13 lets lanes that skip the loop run ahead and overwrite the warp's
// uniform registers while the others still need them.
#define GO_RED(space, to_space, instruction, reg)                       \
    asm volatile("red." space "." instruction " [%0], %1;" ::"l"(to_space(p)), reg(x) : "memory")
#define GO_REDUCE(name, T, instruction, reg)                            \
    __device__ __forceinline__ void go_##name(T *p, T x) {              \
        if (__isShared(p)) GO_RED("shared", __cvta_generic_to_shared, instruction, reg); \
        else GO_RED("global", __cvta_generic_to_global, instruction, reg); \
    }
#define GO_REDUCE_INTEGER(T, sign, bits, reg)                           \
    GO_REDUCE(atomicAdd, T, "add.u" bits, reg)                          \
    GO_REDUCE(atomicMin, T, "min." sign bits, reg)                      \
    GO_REDUCE(atomicMax, T, "max." sign bits, reg)                      \
    GO_REDUCE(atomicAnd, T, "and.b" bits, reg)                          \
    GO_REDUCE(atomicXor, T, "xor.b" bits, reg)                          \
    GO_REDUCE(atomicOr, T, "or.b" bits, reg)
GO_REDUCE_INTEGER(int, "s", "32", "r")
GO_REDUCE_INTEGER(unsigned, "u", "32", "r")
GO_REDUCE_INTEGER(long long, "s", "64", "l")
GO_REDUCE_INTEGER(unsigned long long, "u", "64", "l")
GO_REDUCE(atomicAdd, float, "add.f32", "f")
GO_REDUCE(atomicAdd, double, "add.f64", "d")
