#pragma once
#include <getopt.h>
#include <sys/types.h>

extern "C" {
unsigned sleep(unsigned seconds);
int usleep(useconds_t microseconds);
pid_t getpid();
}
