#pragma once
#include <sys/types.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

extern "C" {
__host__ __device__ void *malloc(size_t size);
__host__ __device__ void free(void *memory);
void *calloc(size_t count, size_t size);
void *realloc(void *memory, size_t size);
void *aligned_alloc(size_t alignment, size_t size);
int posix_memalign(void **memory, size_t alignment, size_t size);
void exit(int status);
void _Exit(int status);
void abort();
int atexit(void (*function)());
char *getenv(const char *name);
int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);
int putenv(char *setting);
int system(const char *command);
void qsort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));
void *bsearch(const void *key, const void *array, size_t count, size_t size, int (*compare)(const void *, const void *));
int rand();
void srand(unsigned seed);
int rand_r(unsigned *state);
long random();
void srandom(unsigned seed);
double drand48();
long lrand48();
long mrand48();
void srand48(long seed);
__host__ __device__ int abs(int n);
__host__ __device__ long labs(long n);
__host__ __device__ long long llabs(long long n);
int atoi(const char *text);
long atol(const char *text);
long long atoll(const char *text);
double atof(const char *text);
long strtol(const char *text, char **end, int base);
long long strtoll(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);
unsigned long long strtoull(const char *text, char **end, int base);
double strtod(const char *text, char **end);
float strtof(const char *text, char **end);
}

struct div_t { int quot, rem; };
struct ldiv_t { long quot, rem; };
inline div_t div(int a, int b) { return {a / b, a % b}; }
inline ldiv_t ldiv(long a, long b) { return {a / b, a % b}; }

// GCC's atomics. The host's threads never run at the same time.
#define __SYNC(before, after, op) \
    template <class T, class U> T __sync_##before(T *p, U x) { T old = *p; *p op x; return old; } \
    template <class T, class U> T __sync_##after(T *p, U x) { return *p op x; }
__SYNC(fetch_and_add, add_and_fetch, +=)
__SYNC(fetch_and_sub, sub_and_fetch, -=)
__SYNC(fetch_and_and, and_and_fetch, &=)
__SYNC(fetch_and_or, or_and_fetch, |=)
__SYNC(fetch_and_xor, xor_and_fetch, ^=)
#undef __SYNC
template <class T, class U, class V> T __sync_val_compare_and_swap(T *p, U expected, V x) { T old = *p; if (old == (T)expected) *p = x; return old; }
template <class T, class U, class V> bool __sync_bool_compare_and_swap(T *p, U expected, V x) { return __sync_val_compare_and_swap(p, expected, x) == (T)expected; }
template <class T, class U> T __sync_lock_test_and_set(T *p, U x) { T old = *p; *p = x; return old; }
inline void __sync_synchronize() {}
