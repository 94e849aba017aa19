#pragma once
// The stopwatch of NVIDIA's samples. Times are in milliseconds.
#include <time.h>

#ifndef EXIT_WAIVED
#define EXIT_WAIVED 2
#endif

class StopWatchInterface {
    double started = 0, total = 0;
    int laps = 0;
    bool running = false;

    static double now() {
        timespec t;
        clock_gettime(CLOCK_MONOTONIC, &t);
        return t.tv_sec * 1e3 + t.tv_nsec * 1e-6;
    }

public:
    void start() { started = now(), running = true; }
    void stop() { total += now() - started, running = false, laps++; }
    void reset() {
        total = 0, laps = 0;
        if (running) started = now();
    }
    float getTime() { return (float)(running ? total + now() - started : total); }
    float getAverageTime() { return laps ? (float)(total / laps) : 0.0f; }
};
typedef StopWatchInterface StopWatchLinux;

inline bool sdkCreateTimer(StopWatchInterface **timer) { return *timer = new StopWatchInterface, true; }
inline bool sdkDeleteTimer(StopWatchInterface **timer) { delete *timer; return *timer = 0, true; }
inline bool sdkStartTimer(StopWatchInterface **timer) { if (*timer) (*timer)->start(); return true; }
inline bool sdkStopTimer(StopWatchInterface **timer) { if (*timer) (*timer)->stop(); return true; }
inline bool sdkResetTimer(StopWatchInterface **timer) { if (*timer) (*timer)->reset(); return true; }
inline float sdkGetTimerValue(StopWatchInterface **timer) { return *timer ? (*timer)->getTime() : 0.0f; }
inline float sdkGetAverageTimerValue(StopWatchInterface **timer) { return *timer ? (*timer)->getAverageTime() : 0.0f; }
