#pragma once
#include <sys/time.h>

#define RUSAGE_SELF 0
struct rusage { timeval ru_utime, ru_stime; };

inline int getrusage(int, rusage *usage) {
    clock_t now = clock();
    return *usage = {{now / CLOCKS_PER_SEC, now % CLOCKS_PER_SEC}, {0, 0}}, 0;
}
