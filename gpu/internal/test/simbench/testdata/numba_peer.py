"""Print the seconds that Numba's CUDA simulator takes: numba_peer.py WORKLOAD BLOCKS_X BLOCKS_Y."""
import sys
import time

import numpy as np
from numba import cuda, float32


@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < len(y):
        y[i] = a * x[i] + y[i]


@cuda.jit
def reduce(values, sums):
    part, i = cuda.shared.array(256, float32), cuda.threadIdx.x
    part[i] = values[cuda.grid(1)]
    cuda.syncthreads()
    step = cuda.blockDim.x // 2
    while step > 0:
        if i < step:
            part[i] += part[i + step]
        cuda.syncthreads()
        step //= 2
    if i == 0:
        sums[cuda.blockIdx.x] = part[0]


@cuda.jit
def matmul(a, b, c):
    tile_a = cuda.shared.array((16, 16), float32)
    tile_b = cuda.shared.array((16, 16), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    x, y = cuda.grid(2)
    total = 0.0
    for at in range(0, len(a), 16):
        tile_a[ty, tx], tile_b[ty, tx] = a[y, at + tx], b[at + ty, x]
        cuda.syncthreads()
        for k in range(16):
            total += tile_a[ty, k] * tile_b[k, tx]
        cuda.syncthreads()
    c[y, x] = total


@cuda.jit
def histogram(data, bins):
    cuda.atomic.add(bins, data[cuda.grid(1)], 1)


@cuda.jit
def blur(image, out):
    px, py = cuda.grid(2)
    total = count = 0
    for y in range(py - 1, py + 2):
        for x in range(px - 1, px + 2):
            if 0 <= x < image.shape[1] and 0 <= y < image.shape[0]:
                total += int(image[y, x])
                count += 1
    out[py, px] = total // count


def main(name: str, across: int, down: int) -> None:
    def noise(shape, dtype):
        return np.random.default_rng(1).integers(0, 256, shape).astype(dtype)

    n, plane = across * 256, (down * 16, across * 16)
    kernel, block, args = {
        "saxpy": (saxpy, 256, (2.0, noise(n, "f4"), noise(n, "f4"))),
        "reduce": (reduce, 256, (noise(n, "f4"), noise(across, "f4"))),
        "matmul": (matmul, (16, 16), [noise(plane, "f4") for _ in range(3)]),
        "histogram": (histogram, 256, (noise(n, "u1"), np.zeros(256, "i4"))),
        "blur": (blur, (16, 16), [noise(plane, "u1") for _ in range(2)]),
    }[name]
    start = time.perf_counter()
    kernel[(across, down), block](*args)
    print(time.perf_counter() - start)


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
