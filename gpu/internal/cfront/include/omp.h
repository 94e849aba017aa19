#pragma once
// As without -fopenmp, the pragmas are ignored. What would need threads is not declared.
#include <time.h>

inline double omp_get_wtime() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}
