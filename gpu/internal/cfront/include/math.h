// C's math with C++'s overloads, and the functions that CUDA adds for host and device alike.
#pragma once

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define INFINITY (1e10000f)
#define HUGE_VALF (1e10000f)
#define HUGE_VAL (1e10000)
#define MAXFLOAT 3.40282347e+38F
#define NAN (__quiet_nan)
constexpr float __quiet_nan = -(0.0f / 0.0f);

#define __BOTH __host__ __device__
#define __TO_STD(name) namespace std { using ::name; using ::name##f; }
#define __MATH1(Result, FloatResult, name)                                     \
    __BOTH Result name(double);                                                \
    __BOTH FloatResult name##f(float);                                         \
    __BOTH FloatResult name(float x) { return name##f(x); }                    \
    template <class T> __BOTH Result name(T x) { return name((double)x); }     \
    __TO_STD(name)
#define __MATH2(name)                                                                          \
    __BOTH double name(double, double);                                                        \
    __BOTH float name##f(float, float);                                                        \
    __BOTH float name(float x, float y) { return name##f(x, y); }                              \
    template <class T, class U> __BOTH double name(T x, U y) { return name((double)x, (double)y); } \
    __TO_STD(name)
#define __REAL(name) __MATH1(double, float, name)

__REAL(sin) __REAL(cos) __REAL(tan) __REAL(asin) __REAL(acos) __REAL(atan)
__REAL(sinh) __REAL(cosh) __REAL(tanh) __REAL(asinh) __REAL(acosh) __REAL(atanh)
__REAL(exp) __REAL(exp2) __REAL(exp10) __REAL(expm1) __REAL(log) __REAL(log2) __REAL(log10) __REAL(log1p) __REAL(logb)
__REAL(sqrt) __REAL(rsqrt) __REAL(cbrt) __REAL(fabs) __REAL(erf) __REAL(erfc) __REAL(erfinv) __REAL(normcdf) __REAL(tgamma) __REAL(lgamma)
__REAL(floor) __REAL(ceil) __REAL(trunc) __REAL(round) __REAL(rint) __REAL(nearbyint)
__MATH1(long, long, lround) __MATH1(long, long, lrint) __MATH1(long long, long long, llround) __MATH1(long long, long long, llrint)
__MATH2(pow) __MATH2(atan2) __MATH2(hypot) __MATH2(fmod) __MATH2(remainder) __MATH2(fmin) __MATH2(fmax) __MATH2(fdim)
__MATH2(copysign) __MATH2(nextafter)

__BOTH double fma(double, double, double);
__BOTH float fmaf(float, float, float);
__BOTH float fma(float x, float y, float z) { return fmaf(x, y, z); }
__BOTH double ldexp(double, int);
__BOTH float ldexpf(float, int);
__BOTH float ldexp(float x, int n) { return ldexpf(x, n); }
__BOTH double scalbn(double x, int n) { return ldexp(x, n); }
__BOTH float scalbnf(float x, int n) { return ldexpf(x, n); }
__BOTH double nan(const char *) { return NAN; }
__BOTH float nanf(const char *) { return NAN; }
__BOTH double abs(double x) { return fabs(x); }
__BOTH float abs(float x) { return fabsf(x); }
__BOTH long abs(long x) { return labs(x); }
__BOTH long long abs(long long x) { return llabs(x); }

template <class T> __BOTH bool isnan(T x) { return x != x; }
template <class T> __BOTH bool isinf(T x) { return fabs(x) == INFINITY; }
template <class T> __BOTH bool isfinite(T x) { return fabs(x) < INFINITY; }
template <class T> __BOTH bool signbit(T x) { return copysign(1.0, (double)x) < 0; }

template <class T> __BOTH T __fraction(T x, T *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? T(0) : x - *whole, x);
}
__BOTH double modf(double x, double *whole) { return __fraction(x, whole); }
__BOTH float modf(float x, float *whole) { return __fraction(x, whole); }
__BOTH float modff(float x, float *whole) { return __fraction(x, whole); }

__BOTH double frexp(double x, int *exponent) {
    *exponent = x == 0 || !isfinite(x) ? 0 : (int)logb(x) + 1;
    return ldexp(x, -*exponent);
}
__BOTH float frexpf(float x, int *exponent) { return frexp(x, exponent); }
__BOTH void sincos(double x, double *s, double *c) { *s = sin(x), *c = cos(x); }
__BOTH void sincosf(float x, float *s, float *c) { *s = sinf(x), *c = cosf(x); }
__BOTH void sincos(float x, float *s, float *c) { sincosf(x, s, c); }

__TO_STD(fma) __TO_STD(ldexp) __TO_STD(scalbn) __TO_STD(nan) __TO_STD(modf) __TO_STD(frexp)
namespace std { using ::abs; using ::isnan; using ::isinf; using ::isfinite; using ::signbit; }

// min and max outside std are CUDA's: they take values, and mix signed with unsigned.
#define __MIN_MAX(T, A, B)                                              \
    __BOTH T min(A a, B b) { return (T)b < (T)a ? (T)b : (T)a; }        \
    __BOTH T max(A a, B b) { return (T)a < (T)b ? (T)b : (T)a; }
#define __WITH_UNSIGNED(T) \
    __MIN_MAX(T, T, T) __MIN_MAX(unsigned T, unsigned T, unsigned T) __MIN_MAX(unsigned T, T, unsigned T) __MIN_MAX(unsigned T, unsigned T, T)
__WITH_UNSIGNED(int) __WITH_UNSIGNED(long) __WITH_UNSIGNED(long long)
#undef __MIN_MAX
#define __MIN_MAX(T, A, B)                                \
    __BOTH T min(A a, B b) { return fmin((T)a, (T)b); }   \
    __BOTH T max(A a, B b) { return fmax((T)a, (T)b); }
__MIN_MAX(float, float, float) __MIN_MAX(double, double, double) __MIN_MAX(double, float, double) __MIN_MAX(double, double, float)
__BOTH unsigned umin(unsigned a, unsigned b) { return min(a, b); }
__BOTH unsigned umax(unsigned a, unsigned b) { return max(a, b); }
__BOTH long long llmin(long long a, long long b) { return min(a, b); }
__BOTH long long llmax(long long a, long long b) { return max(a, b); }
__BOTH unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
__BOTH unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

#undef __MIN_MAX
#undef __WITH_UNSIGNED
#undef __REAL
#undef __MATH1
#undef __MATH2
#undef __TO_STD
#undef __BOTH
