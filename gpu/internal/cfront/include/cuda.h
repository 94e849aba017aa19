#pragma once
// Many programs include this and use only the runtime API. The driver API is not supported.
#include <stdint.h>
#include <stdlib.h>
#define CUDA_VERSION CUDART_VERSION
