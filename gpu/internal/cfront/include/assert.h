// This may be included again, after NDEBUG has changed.
#ifndef __ASSERT_DECLARED
#define __ASSERT_DECLARED
extern "C" __host__ __device__ void __assert_fail(const char *condition, const char *file, unsigned line, const char *function);
#endif

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((bool)(__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif
