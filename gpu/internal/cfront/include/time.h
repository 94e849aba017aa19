#pragma once
#include <sys/types.h>

#define CLOCKS_PER_SEC 1000000L
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4
#define TIME_UTC 1

struct timespec {
    time_t tv_sec;
    long tv_nsec;
};
struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
    long tm_gmtoff;
    const char *tm_zone;
};

extern "C" {
__host__ __device__ clock_t clock();
time_t time(time_t *now);
int clock_gettime(clockid_t which, struct timespec *now);
int nanosleep(const struct timespec *duration, struct timespec *left);
struct tm *localtime(const time_t *moment);
struct tm *gmtime(const time_t *moment);
time_t mktime(struct tm *parts);
char *ctime(const time_t *moment);
char *asctime(const struct tm *parts);
size_t strftime(char *text, size_t size, const char *format, const struct tm *parts);
}
inline double difftime(time_t end, time_t start) { return (double)(end - start); }
inline int timespec_get(timespec *now, int base) { return clock_gettime(CLOCK_REALTIME, now) == 0 ? base : 0; }
