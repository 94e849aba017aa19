#pragma once
#include <sys/types.h>

extern "C" int mkdir(const char *path, mode_t mode);
