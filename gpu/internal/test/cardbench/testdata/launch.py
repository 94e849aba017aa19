"""Prints the median microseconds of a launch plus synchronize in CuPy."""
import statistics
import time

import cupy

saxpy = cupy.RawKernel(
    """extern "C" __global__ void saxpy(int n, float a, const float *x, const float *y, float *out) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = a * x[i] + y[i];
    }""",
    "saxpy",
)
args = (cupy.int32(32), cupy.float32(3), *(cupy.ones(32, cupy.float32) for _ in range(3)))
stream = cupy.cuda.get_current_stream()
times = []
for _ in range(20000):
    start = time.perf_counter_ns()
    saxpy((1,), (32,), args)
    stream.synchronize()
    times.append(time.perf_counter_ns() - start)
print(statistics.median(times) / 1000)
