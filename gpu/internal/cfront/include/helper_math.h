// Arithmetic on vector types, as programs that follow NVIDIA's samples expect it.
#pragma once

typedef unsigned uint;
typedef unsigned short ushort;

#define __BOTH inline __host__ __device__
#define __EACH2(f, ...) {f(x, __VA_ARGS__), f(y, __VA_ARGS__)}
#define __EACH3(f, ...) {f(x, __VA_ARGS__), f(y, __VA_ARGS__), f(z, __VA_ARGS__)}
#define __EACH4(f, ...) {f(x, __VA_ARGS__), f(y, __VA_ARGS__), f(z, __VA_ARGS__), f(w, __VA_ARGS__)}
#define __VV(c, op) a.c op b.c
#define __VS(c, op) a.c op b
#define __SV(c, op) a op b.c
#define __F1(c, f) f(a.c)
#define __F2(c, f) f(a.c, b.c)
#define __ONE(c, value) value

#define __OPERATOR(V, T, EACH, op)                           \
    __BOTH V operator op(V a, V b) { return EACH(__VV, op); } \
    __BOTH V operator op(V a, T b) { return EACH(__VS, op); } \
    __BOTH V operator op(T a, V b) { return EACH(__SV, op); } \
    __BOTH void operator op##=(V &a, V b) { a = a op b; }     \
    __BOTH void operator op##=(V &a, T b) { a = a op b; }

#define __VECTOR(V, T, EACH, sum)                                                                           \
    __OPERATOR(V, T, EACH, +) __OPERATOR(V, T, EACH, -) __OPERATOR(V, T, EACH, *) __OPERATOR(V, T, EACH, /) \
    __BOTH V make_##V(T a) { return EACH(__ONE, a); }                                                       \
    __BOTH V operator-(V a) { return EACH(__F1, -); }                                                       \
    __BOTH V min(V a, V b) { return EACH(__F2, min); }                                                      \
    __BOTH V max(V a, V b) { return EACH(__F2, max); }                                                      \
    __BOTH V clamp(V a, V lo, V hi) { return max(lo, min(a, hi)); }                                         \
    __BOTH V clamp(V a, T lo, T hi) { return clamp(a, make_##V(lo), make_##V(hi)); }                        \
    __BOTH T dot(V a, V b) { return sum; }

#define __VECTORS(name, T)                                                            \
    __BOTH T clamp(T a, T lo, T hi) { return max(lo, min(a, hi)); }                   \
    __VECTOR(name##2, T, __EACH2, a.x * b.x + a.y * b.y)                              \
    __VECTOR(name##3, T, __EACH3, a.x * b.x + a.y * b.y + a.z * b.z)                  \
    __VECTOR(name##4, T, __EACH4, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)      \
    __BOTH name##2 make_##name##2(name##3 a) { return {a.x, a.y}; }                   \
    __BOTH name##3 make_##name##3(name##2 a, T z = 0) { return {a.x, a.y, z}; }       \
    __BOTH name##3 make_##name##3(name##4 a) { return {a.x, a.y, a.z}; }              \
    __BOTH name##4 make_##name##4(name##3 a, T w = 0) { return {a.x, a.y, a.z, w}; }
__VECTORS(float, float) __VECTORS(int, int) __VECTORS(uint, uint)

__BOTH float lerp(float a, float b, float t) { return a + t * (b - a); }
__BOTH float fracf(float a) { return a - floorf(a); }

#define __FLOATS(n)                                                                     \
    __BOTH float##n make_float##n(int##n a) { return __EACH##n(__F1, float); }          \
    __BOTH float##n make_float##n(uint##n a) { return __EACH##n(__F1, float); }         \
    __BOTH int##n make_int##n(float##n a) { return __EACH##n(__F1, int); }              \
    __BOTH int##n make_int##n(uint##n a) { return __EACH##n(__F1, int); }               \
    __BOTH uint##n make_uint##n(int##n a) { return __EACH##n(__F1, uint); }             \
    __BOTH int##n abs(int##n a) { return __EACH##n(__F1, abs); }                        \
    __BOTH float##n fabs(float##n a) { return __EACH##n(__F1, fabsf); }                 \
    __BOTH float##n floorf(float##n a) { return __EACH##n(__F1, floorf); }              \
    __BOTH float##n fracf(float##n a) { return __EACH##n(__F1, fracf); }                \
    __BOTH float##n fminf(float##n a, float##n b) { return min(a, b); }                 \
    __BOTH float##n fmaxf(float##n a, float##n b) { return max(a, b); }                 \
    __BOTH float##n fmodf(float##n a, float##n b) { return __EACH##n(__F2, fmodf); }    \
    __BOTH float##n lerp(float##n a, float##n b, float t) { return a + t * (b - a); }   \
    __BOTH float length(float##n a) { return sqrtf(dot(a, a)); }                        \
    __BOTH float##n normalize(float##n a) { return a * rsqrtf(dot(a, a)); }
__FLOATS(2) __FLOATS(3) __FLOATS(4)

__BOTH float3 reflect(float3 ray, float3 normal) { return ray - 2.0f * normal * dot(normal, ray); }
__BOTH float3 cross(float3 a, float3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
__BOTH float smoothstep(float lo, float hi, float x) {
    float t = clamp((x - lo) / (hi - lo), 0.0f, 1.0f);
    return t * t * (3 - 2 * t);
}
#undef __BOTH
