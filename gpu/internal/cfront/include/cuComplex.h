#pragma once

#define __COMPLEX(T, R, make, s)                                                                                     \
    __host__ __device__ T make(R re, R im) { return {re, im}; }                                                      \
    __host__ __device__ R cuCreal##s(T a) { return a.x; }                                                            \
    __host__ __device__ R cuCimag##s(T a) { return a.y; }                                                            \
    __host__ __device__ R cuCabs##s(T a) { return hypot##s(a.x, a.y); }                                              \
    __host__ __device__ T cuConj##s(T a) { return {a.x, -a.y}; }                                                     \
    __host__ __device__ T cuCadd##s(T a, T b) { return {a.x + b.x, a.y + b.y}; }                                     \
    __host__ __device__ T cuCsub##s(T a, T b) { return {a.x - b.x, a.y - b.y}; }                                     \
    __host__ __device__ T cuCmul##s(T a, T b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }             \
    __host__ __device__ T cuCfma##s(T a, T b, T c) { return cuCadd##s(cuCmul##s(a, b), c); }                         \
    __host__ __device__ T cuCdiv##s(T a, T b) { /* scaled, so that the squares do not overflow */                    \
        R scale = 1 / (fabs##s(b.x) + fabs##s(b.y));                                                                 \
        T top = {a.x * scale, a.y * scale}, bottom = {b.x * scale, b.y * scale}, product = cuCmul##s(top, cuConj##s(bottom)); \
        R norm = bottom.x * bottom.x + bottom.y * bottom.y;                                                          \
        return {product.x / norm, product.y / norm};                                                                 \
    }

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;
__COMPLEX(cuFloatComplex, float, make_cuFloatComplex, f)
__COMPLEX(cuDoubleComplex, double, make_cuDoubleComplex, )
#undef __COMPLEX

__host__ __device__ cuComplex make_cuComplex(float re, float im) { return {re, im}; }
__host__ __device__ cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
__host__ __device__ cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {(float)a.x, (float)a.y}; }
