#pragma once
#include <stdlib.h>

extern "C" void *memalign(size_t alignment, size_t size);
