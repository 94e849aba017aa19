#pragma once
#include <time.h>

struct timeval {
    time_t tv_sec;
    suseconds_t tv_usec;
};
struct timezone {
    int tz_minuteswest, tz_dsttime;
};
extern "C" int gettimeofday(struct timeval *now, void *zone);

inline void timersub(const timeval *a, const timeval *b, timeval *result) {
    long micros = a->tv_usec - b->tv_usec;
    result->tv_sec = a->tv_sec - b->tv_sec - (micros < 0);
    result->tv_usec = micros < 0 ? micros + 1000000 : micros;
}
