package kernels

import "warpbook/gpu"

func saxpy(t gpu.Thread, n int, a, b, out []float32) {
	if i := t.Global().X; i < n {
		out[i] = 3*a[i] + b[i]
	}
}

func scale(t gpu.Thread, n int, in, out []float32) {
	if i := t.Global().X; i < n {
		out[i] = 2 * in[i]
	}
}

func gridStride(t gpu.Thread, n int, in, out []float32) {
	for i := t.Global().X; i < n; i += t.GridDim.X * t.BlockDim.X {
		out[i] = in[i] + 1
	}
}

func strided(t gpu.Thread, n int, in, out []float32) {
	if i := t.Global().X; i < n {
		out[i] = in[8*i]
	}
}

func gather(t gpu.Thread, n int, at []int32, in, out []float32) {
	if i := t.Global().X; i < n {
		out[i] = in[at[i]]
	}
}

func rowSums(t gpu.Thread, n int, in, out []float32) {
	if i := t.Global().X; i < n {
		var sum float32
		for k := range len(in) / n {
			sum += in[i*(len(in)/n)+k]
		}
		out[i] = sum
	}
}

func columnSums(t gpu.Thread, n int, in, out []float32) {
	if i := t.Global().X; i < n {
		var sum float32
		for k := range len(in) / n {
			sum += in[k*n+i]
		}
		out[i] = sum
	}
}

func stencil(t gpu.Thread, n int, in, out []float32) {
	x, y := t.Global().X, t.Global().Y
	if x < n && y < n {
		if x > 0 && y > 0 && x < n-1 && y < n-1 {
			i := y*n + x
			out[i] = 0.2 * (in[i] + in[i-1] + in[i+1] + in[i-n] + in[i+n])
		}
	}
}

func blur(t gpu.Thread, n int, in, out []float32) {
	x, y := t.Global().X, t.Global().Y
	if x < n && y < n {
		var sum float32
		for dy := -2; dy <= 2; dy++ {
			for dx := -2; dx <= 2; dx++ {
				sum += in[min(max(y+dy, 0), n-1)*n+min(max(x+dx, 0), n-1)]
			}
		}
		out[y*n+x] = sum / 25
	}
}

func horner(t gpu.Thread, n int, in, out []float32) {
	if i := t.Global().X; i < n {
		x, sum := in[i], float32(0)
		for range 256 {
			sum = sum*x + 0.5
		}
		out[i] = sum
	}
}

func horner64(t gpu.Thread, n int, in, out []float64) {
	if i := t.Global().X; i < n {
		x, sum := in[i], 0.0
		for range 256 {
			sum = sum*x + 0.5
		}
		out[i] = sum
	}
}

func waves(t gpu.Thread, n int, in, out []float32) {
	if i := t.Global().X; i < n {
		x := in[i]
		for range 8 {
			x = gpu.Sin(x) + gpu.Exp(-x)
		}
		out[i] = x
	}
}

func bodies(t gpu.Thread, n int, in, out []float32) {
	if i := t.Global().X; i < n {
		x, force := in[i], float32(0)
		for j := range n {
			d := in[j] - x
			force += d / gpu.Sqrt(d*d+0.01)
		}
		out[i] = force
	}
}

func mandelbrot(t gpu.Thread, n int, out []int32) {
	x, y := t.Global().X, t.Global().Y
	if x < n && y < n {
		cx, cy := 3*float32(x)/float32(n)-2, 3*float32(y)/float32(n)-1.5
		var zx, zy float32
		var steps int32
		for ; steps < 200 && zx*zx+zy*zy < 4; steps++ {
			zx, zy = zx*zx-zy*zy+cx, 2*zx*zy+cy
		}
		out[y*n+x] = steps
	}
}

func collatz(t gpu.Thread, n int, out []int32) {
	if i := t.Global().X; i < n {
		var steps int32
		for v := uint64(i + 1); v != 1 && steps < 1000; steps++ {
			if v%2 == 0 {
				v /= 2
			} else {
				v = 3*v + 1
			}
		}
		out[i] = steps
	}
}

func atomicSum(t gpu.Thread, n int, in, out []float32) {
	if i := t.Global().X; i < n {
		gpu.AtomicAdd(&out[0], in[i])
	}
}

func atomicCount(t gpu.Thread, n int, in []float32, out []int32) {
	if i := t.Global().X; i < n {
		if in[i] > 0.5 {
			gpu.AtomicAdd(&out[0], 1)
		}
	}
}

func histogram(t gpu.Thread, n int, at, out []int32) {
	if i := t.Global().X; i < n {
		gpu.AtomicAdd(&out[at[i]], 1)
	}
}

func sharedHistogram(t gpu.Thread, n int, at, out []int32) {
	bins := gpu.Shared[int32](t, 256)
	for b := t.ThreadIdx.X; b < 256; b += t.BlockDim.X {
		bins[b] = 0
	}
	t.SyncThreads()
	for i := t.Global().X; i < n; i += t.GridDim.X * t.BlockDim.X {
		gpu.AtomicAdd(&bins[at[i]], 1)
	}
	t.SyncThreads()
	for b := t.ThreadIdx.X; b < 256; b += t.BlockDim.X {
		gpu.AtomicAdd(&out[b], bins[b])
	}
}

func filterInRegisters(t gpu.Thread, n int, taps, in, out []float32) {
	if i := t.Global().X; i < n {
		var window [64]float32
		for k := range 64 {
			window[k] = in[i+k]
		}
		var sum float32
		for k := range 64 {
			sum += taps[k] * window[k]
		}
		out[i] = sum
	}
}

func filterInLocalMemory(t gpu.Thread, n int, taps, in, out []float32) {
	if i := t.Global().X; i < n {
		var window [64]float32
		for k := range 64 {
			window[k] = in[i+k]
		}
		first := int(taps[0])
		var sum float32
		for k := range 64 {
			sum += taps[k] * window[(k+first)&63]
		}
		out[i] = sum
	}
}

// The seven steps of Harris, "Optimizing Parallel Reduction in CUDA".

func reduce1(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	part[me] = in[t.Global().X]
	t.SyncThreads()
	for s := 1; s < t.BlockDim.X; s *= 2 {
		if me%(2*s) == 0 {
			part[me] += part[me+s]
		}
		t.SyncThreads()
	}
	if me == 0 {
		out[t.BlockIdx.X] = part[0]
	}
}

func reduce2(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	part[me] = in[t.Global().X]
	t.SyncThreads()
	for s := 1; s < t.BlockDim.X; s *= 2 {
		if i := 2 * s * me; i < t.BlockDim.X {
			part[i] += part[i+s]
		}
		t.SyncThreads()
	}
	if me == 0 {
		out[t.BlockIdx.X] = part[0]
	}
}

func reduce3(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	part[me] = in[t.Global().X]
	t.SyncThreads()
	for s := t.BlockDim.X / 2; s > 0; s /= 2 {
		if me < s {
			part[me] += part[me+s]
		}
		t.SyncThreads()
	}
	if me == 0 {
		out[t.BlockIdx.X] = part[0]
	}
}

func reduce4(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	i := 2*t.BlockIdx.X*t.BlockDim.X + me
	part[me] = in[i] + in[i+t.BlockDim.X]
	t.SyncThreads()
	for s := t.BlockDim.X / 2; s > 0; s /= 2 {
		if me < s {
			part[me] += part[me+s]
		}
		t.SyncThreads()
	}
	if me == 0 {
		out[t.BlockIdx.X] = part[0]
	}
}

func reduce5(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	i := 2*t.BlockIdx.X*t.BlockDim.X + me
	part[me] = in[i] + in[i+t.BlockDim.X]
	t.SyncThreads()
	for s := t.BlockDim.X / 2; s > 32; s /= 2 {
		if me < s {
			part[me] += part[me+s]
		}
		t.SyncThreads()
	}
	lastWarp(t, part, out)
}

func reduce6(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	i := 2*t.BlockIdx.X*t.BlockDim.X + me
	part[me] = in[i] + in[i+t.BlockDim.X]
	t.SyncThreads()
	unrolledTree(t, part)
	lastWarp(t, part, out)
}

func reduce7(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	var sum float32
	for i := 2*t.BlockIdx.X*t.BlockDim.X + me; i < n; i += 2 * t.BlockDim.X * t.GridDim.X {
		sum += in[i] + in[i+t.BlockDim.X]
	}
	part[me] = sum
	t.SyncThreads()
	unrolledTree(t, part)
	lastWarp(t, part, out)
}

func unrolledTree(t gpu.Thread, part []float32) {
	me := t.ThreadIdx.X
	if t.BlockDim.X > 512 {
		if me < 512 {
			part[me] += part[me+512]
		}
		t.SyncThreads()
	}
	if t.BlockDim.X > 256 {
		if me < 256 {
			part[me] += part[me+256]
		}
		t.SyncThreads()
	}
	if t.BlockDim.X > 128 {
		if me < 128 {
			part[me] += part[me+128]
		}
		t.SyncThreads()
	}
	if t.BlockDim.X > 64 {
		if me < 64 {
			part[me] += part[me+64]
		}
		t.SyncThreads()
	}
}

func lastWarp(t gpu.Thread, part, out []float32) {
	if me := t.ThreadIdx.X; me < 32 {
		v := part[me] + part[me+32]
		for d := 16; d > 0; d /= 2 {
			v += gpu.ShuffleDown(t, 0xffffffff, v, d)
		}
		if me == 0 {
			out[t.BlockIdx.X] = v
		}
	}
}

func transpose(t gpu.Thread, n int, in, out []float32) {
	x, y := t.Global().X, t.Global().Y
	if x < n && y < n {
		out[x*n+y] = in[y*n+x]
	}
}

func transposeTiled(t gpu.Thread, n int, in, out []float32) {
	tile, x := gpu.Shared[[32]float32](t, 32), t.ThreadIdx.X
	left, top := 32*t.BlockIdx.X, 32*t.BlockIdx.Y
	for y := t.ThreadIdx.Y; y < 32; y += t.BlockDim.Y {
		tile[y][x] = in[(top+y)*n+left+x]
	}
	t.SyncThreads()
	for y := t.ThreadIdx.Y; y < 32; y += t.BlockDim.Y {
		out[(left+y)*n+top+x] = tile[x][y]
	}
}

func transposePadded(t gpu.Thread, n int, in, out []float32) {
	tile, x := gpu.Shared[[33]float32](t, 32), t.ThreadIdx.X
	left, top := 32*t.BlockIdx.X, 32*t.BlockIdx.Y
	for y := t.ThreadIdx.Y; y < 32; y += t.BlockDim.Y {
		tile[y][x] = in[(top+y)*n+left+x]
	}
	t.SyncThreads()
	for y := t.ThreadIdx.Y; y < 32; y += t.BlockDim.Y {
		out[(left+y)*n+top+x] = tile[x][y]
	}
}

func matmul(t gpu.Thread, n int, a, b, out []float32) {
	x, y := t.Global().X, t.Global().Y
	if x < n && y < n {
		var sum float32
		for k := range n {
			sum += a[y*n+k] * b[k*n+x]
		}
		out[y*n+x] = sum
	}
}

func matmulTiled(t gpu.Thread, n int, a, b, out []float32) {
	left, right := gpu.Shared[[16]float32](t, t.BlockDim.Y), gpu.Shared[float32](t, 16*t.BlockDim.X)
	x, y, w := t.ThreadIdx.X, t.ThreadIdx.Y, t.BlockDim.X
	row, col := t.Global().Y, t.Global().X
	var sum float32
	for base := 0; base < n; base += 16 {
		for k := x; k < 16; k += w {
			left[y][k] = a[row*n+base+k]
		}
		for k := y; k < 16; k += t.BlockDim.Y {
			right[k*w+x] = b[(base+k)*n+col]
		}
		t.SyncThreads()
		for k := range 16 {
			sum += left[y][k] * right[k*w+x]
		}
		t.SyncThreads()
	}
	out[row*n+col] = sum
}

func matmulRegisters(t gpu.Thread, n int, a, b, out []float32) {
	w, h := t.BlockDim.X, t.BlockDim.Y
	left, right := gpu.Shared[[16]float32](t, 4*h), gpu.Shared[[128]float32](t, 16)
	x, y := t.ThreadIdx.X, t.ThreadIdx.Y
	top, first := 4*h*t.BlockIdx.Y, 4*w*t.BlockIdx.X
	var sum [4][4]float32
	for base := 0; base < n; base += 16 {
		for k := x; k < 16; k += w {
			for i := range 4 {
				left[4*y+i][k] = a[(top+4*y+i)*n+base+k]
			}
		}
		for k := y; k < 16; k += h {
			for j := range 4 {
				right[k][j*w+x] = b[(base+k)*n+first+j*w+x]
			}
		}
		t.SyncThreads()
		for k := range 16 {
			for i := range 4 {
				for j := range 4 {
					sum[i][j] += left[4*y+i][k] * right[k][j*w+x]
				}
			}
		}
		t.SyncThreads()
	}
	for i := range 4 {
		for j := range 4 {
			out[(top+4*y+i)*n+first+j*w+x] = sum[i][j]
		}
	}
}

// The kernels from here on were written after the model was fixed.

func particles(t gpu.Thread, n int, state []float32) {
	if i := t.Global().X; i < n {
		for axis := range 3 {
			state[6*i+axis] += 0.01 * state[6*i+3+axis]
		}
	}
}

func sparse(t gpu.Thread, n int, columns []int32, values, x, out []float32) {
	if row := t.Global().X; row < n {
		var sum float32
		for k := 8 * row; k < 8*row+4+row%5; k++ {
			sum += values[k] * x[columns[k]]
		}
		out[row] = sum
	}
}

func sobel(t gpu.Thread, n int, in, out []uint8) {
	x, y := t.Global().X, t.Global().Y
	if x < 1 || y < 1 || x >= n-1 || y >= n-1 {
		return
	}
	at := func(dx, dy int) int32 { return int32(in[(y+dy)*n+x+dx]) }
	across := at(1, -1) + 2*at(1, 0) + at(1, 1) - at(-1, -1) - 2*at(-1, 0) - at(-1, 1)
	down := at(-1, 1) + 2*at(0, 1) + at(1, 1) - at(-1, -1) - 2*at(0, -1) - at(1, -1)
	out[y*n+x] = uint8(min(255, gpu.Abs(across)+gpu.Abs(down)))
}

func options(t gpu.Thread, n int, price, years, out []float32) {
	if i := t.Global().X; i < n {
		s, time := 50+price[i], 0.5+years[i]
		spread := 0.3 * gpu.Sqrt(time)
		d := (gpu.Log(s/50) + 0.065*time) / spread
		normal := func(d float32) float32 { return 0.5 + 0.5*gpu.Tanh(0.8*d) }
		out[i] = s*normal(d) - 50*gpu.Exp(-0.02*time)*normal(d-spread)
	}
}

func integrate(t gpu.Thread, n int, out []float64) {
	if i := t.Global().X; i < n {
		sum := 0.0
		for k := range 32 {
			x := float64(32*i+k) / float64(32*n)
			sum += 4 / (1 + x*x)
		}
		out[i] = sum
	}
}

func search(t gpu.Thread, n int, keys, sorted, out []int32) {
	if i := t.Global().X; i < n {
		key, lo, hi := keys[i], 0, len(sorted)
		for lo < hi {
			if middle := (lo + hi) / 2; sorted[middle] < key {
				lo = middle + 1
			} else {
				hi = middle
			}
		}
		out[i] = int32(lo)
	}
}

func primes(t gpu.Thread, n int, out []int32) {
	if i := t.Global().X; i < n {
		v, prime := int32(i+2), int32(1)
		for d := int32(2); d*d <= v; d++ {
			if v%d == 0 {
				prime = 0
				break
			}
		}
		out[i] = prime
	}
}

func dot(t gpu.Thread, n int, a, b, out []float32) {
	v := a[t.Global().X] * b[t.Global().X]
	for d := 16; d > 0; d /= 2 {
		v += gpu.ShuffleXor(t, 0xffffffff, v, d)
	}
	if t.Lane() == 0 {
		gpu.AtomicAdd(&out[0], v)
	}
}

func scan(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	v := in[t.Global().X]
	for d := 1; d < t.BlockDim.X; d *= 2 {
		part[me] = v
		t.SyncThreads()
		if me >= d {
			v += part[me-d]
		}
		t.SyncThreads()
	}
	out[t.Global().X] = v
}

func softmax(t gpu.Thread, n int, in, out []float32) {
	if column := t.Global().X; column < n {
		var sum float32
		for i := column; i < len(in); i += n {
			sum += gpu.Exp(in[i])
		}
		for i := column; i < len(in); i += n {
			out[i] = gpu.Exp(in[i]) / sum
		}
	}
}
