package kernels

import "warpbook/gpu"

func saxpy(t gpu.Thread, n int, a float32, x, y, out []float32) {
	if i := t.Global().X; i < n {
		out[i] = a*x[i] + y[i]
	}
}

func reduce(t gpu.Thread, n int, in, out []float32) {
	part, me := gpu.Shared[float32](t, 256), t.ThreadIdx.X
	var v float32
	if i := t.Global().X; i < n {
		v = in[i]
	}
	part[me] = v
	t.SyncThreads()
	for step := 128; step > 0; step /= 2 {
		if me < step {
			part[me] += part[me+step]
		}
		t.SyncThreads()
	}
	if me == 0 {
		out[t.BlockIdx.X] = part[0]
	}
}

func tiled(t gpu.Thread, n int, a, b, out []float32) {
	left, right := gpu.Shared[[16]float32](t, 16), gpu.Shared[[16]float32](t, 16)
	x, y := t.ThreadIdx.X, t.ThreadIdx.Y
	row, col := t.Global().Y, t.Global().X
	var sum float32
	for base := 0; base < n; base += 16 {
		var l, r float32
		if row < n && base+x < n {
			l = a[row*n+base+x]
		}
		if col < n && base+y < n {
			r = b[(base+y)*n+col]
		}
		left[y][x], right[y][x] = l, r
		t.SyncThreads()
		for k := range 16 {
			sum += left[y][k] * right[k][x]
		}
		t.SyncThreads()
	}
	if row < n && col < n {
		out[row*n+col] = sum
	}
}

func histogram(t gpu.Thread, n int, data []uint8, out []int32) {
	bins, me := gpu.Shared[int32](t, 256), t.ThreadIdx.X
	bins[me] = 0
	t.SyncThreads()
	for i := t.Global().X; i < n; i += t.GridDim.X * t.BlockDim.X {
		gpu.AtomicAdd(&bins[data[i]], 1)
	}
	t.SyncThreads()
	gpu.AtomicAdd(&out[me], bins[me])
}

func blur(t gpu.Thread, n int, in, out []uint8) {
	p := t.Global()
	if p.X >= n || p.Y >= n {
		return
	}
	sum, count := 0, 0
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			if x, y := p.X+dx, p.Y+dy; x >= 0 && x < n && y >= 0 && y < n {
				sum += int(in[y*n+x])
				count++
			}
		}
	}
	out[p.Y*n+p.X] = uint8(sum / count)
}

func matmul(t gpu.Thread, n int, a, b, out []float32) {
	row, col := t.Global().Y, t.Global().X
	if row < n && col < n {
		var sum float32
		for k := range n {
			sum += a[row*n+k] * b[k*n+col]
		}
		out[row*n+col] = sum
	}
}

func sparse(t gpu.Thread, n int, starts, columns []int32, values, x, out []float32) {
	if row := t.Global().X; row < n {
		var sum float32
		for k := starts[row]; k < starts[row+1]; k++ {
			sum += values[k] * x[columns[k]]
		}
		out[row] = sum
	}
}

func collatz(t gpu.Thread, n int, out []int32) {
	if i := t.Global().X; i < n {
		var steps int32
		for v := uint64(i + 1); v != 1; steps++ {
			if v%2 == 0 {
				v /= 2
			} else {
				v = 3*v + 1
			}
		}
		out[i] = steps
	}
}
