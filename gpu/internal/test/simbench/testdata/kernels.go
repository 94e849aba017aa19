package kernels

import "warpbook/gpu"

func saxpy(t gpu.Thread, a float32, x, y []float32) {
	if i := t.Global().X; i < len(y) {
		y[i] = a*x[i] + y[i]
	}
}

func reduce(t gpu.Thread, in, sums []float32) {
	part, i := gpu.Shared[float32](t, 256), t.ThreadIdx.X
	part[i] = in[t.Global().X]
	t.SyncThreads()
	for step := t.BlockDim.X / 2; step > 0; step /= 2 {
		if i < step {
			part[i] += part[i+step]
		}
		t.SyncThreads()
	}
	if i == 0 {
		sums[t.BlockIdx.X] = part[0]
	}
}

func matmul(t gpu.Thread, a, b, c []float32, n int) {
	tileA, tileB := gpu.Shared[[16]float32](t, 16), gpu.Shared[[16]float32](t, 16)
	tx, ty, p := t.ThreadIdx.X, t.ThreadIdx.Y, t.Global()
	var sum float32
	for at := 0; at < n; at += 16 {
		tileA[ty][tx] = a[p.Y*n+at+tx]
		tileB[ty][tx] = b[(at+ty)*n+p.X]
		t.SyncThreads()
		for k := range 16 {
			sum += tileA[ty][k] * tileB[k][tx]
		}
		t.SyncThreads()
	}
	c[p.Y*n+p.X] = sum
}

func histogram(t gpu.Thread, data []uint8, bins []int32) {
	if i := t.Global().X; i < len(data) {
		gpu.AtomicAdd(&bins[data[i]], 1)
	}
}

func blur(t gpu.Thread, in, out []uint8, width, height int) {
	p := t.Global()
	if p.X >= width || p.Y >= height {
		return
	}
	sum, count := 0, 0
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			if x, y := p.X+dx, p.Y+dy; x >= 0 && x < width && y >= 0 && y < height {
				sum += int(in[y*width+x])
				count++
			}
		}
	}
	out[p.Y*width+p.X] = uint8(sum / count)
}

func transpose(t gpu.Thread, in, out []float32, n int) {
	p := t.Global()
	out[p.X*n+p.Y] = in[p.Y*n+p.X]
}

func privateHistogram(t gpu.Thread, data []uint8, bins []int32) {
	own := gpu.Shared[int32](t, 256)
	own[t.ThreadIdx.X] = 0
	t.SyncThreads()
	for i := t.Global().X; i < len(data); i += t.GridDim.X * t.BlockDim.X {
		gpu.AtomicAdd(&own[data[i]], 1)
	}
	t.SyncThreads()
	gpu.AtomicAdd(&bins[t.ThreadIdx.X], own[t.ThreadIdx.X])
}

func shuffleSum(t gpu.Thread, in, total []float32) {
	v := in[t.Global().X]
	for delta := 16; delta > 0; delta /= 2 {
		v += gpu.ShuffleDown(t, gpu.FullMask, v, delta)
	}
	if t.Lane() == 0 {
		gpu.AtomicAdd(&total[0], v)
	}
}

func mandelbrot(t gpu.Thread, out []int32, n int) {
	p := t.Global()
	cx, cy := 3*float32(p.X)/float32(n)-2, 3*float32(p.Y)/float32(n)-1.5
	var x, y float32
	steps := int32(0)
	for ; steps < 100 && x*x+y*y < 4; steps++ {
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	out[p.Y*n+p.X] = steps
}

func gather(t gpu.Thread, index []int32, in, out []float32) {
	i := t.Global().X
	out[i] = in[index[i]]
}

func compact(t gpu.Thread, in []uint8, out, count []int32) {
	if i := t.Global().X; in[i] < 64 {
		out[gpu.AtomicAdd(&count[0], 1)] = int32(i)
	}
}

// blockScan returns the sum of v over the threads below this one, and over the whole block of 256.
func blockScan(t gpu.Thread, v int32) (before, total int32) {
	sums, upTo := gpu.Shared[int32](t, 8), v
	for delta := 1; delta < 32; delta *= 2 {
		if below := gpu.ShuffleUp(t, gpu.FullMask, upTo, delta); t.Lane() >= delta {
			upTo += below
		}
	}
	if t.Lane() == 31 {
		sums[t.Warp()] = upTo
	}
	t.SyncThreads()
	for warp, sum := range sums {
		if total += sum; warp < t.Warp() {
			upTo += sum
		}
	}
	return upTo - v, total
}

// lookBack returns the sum of all tiles before one, by Merrill and Garland's decoupled look-back.
func lookBack(t gpu.Thread, tile int, total int32, states, totals, prefixes []int32) (before int32) {
	totals[tile] = total
	t.ThreadFence()
	gpu.AtomicStore(&states[tile], 1)
	for other := tile - 1; other >= 0; other-- {
		state := int32(0)
		for state == 0 {
			state = gpu.AtomicLoad(&states[other])
		}
		t.ThreadFence()
		if state == 2 {
			before += prefixes[other]
			break
		}
		before += totals[other]
	}
	prefixes[tile] = before + total
	t.ThreadFence()
	gpu.AtomicStore(&states[tile], 2)
	return before
}

func scanTile[Items [1]int32 | [8]int32](t gpu.Thread, in, out, next, states, totals, prefixes []int32) {
	var own Items
	passed := gpu.Shared[int32](t, 2)
	if t.ThreadIdx.X == 0 {
		passed[0] = gpu.AtomicAdd(&next[0], 1)
	}
	t.SyncThreads()
	tile, sum := int(passed[0]), int32(0)
	first := (tile*256 + t.ThreadIdx.X) * len(own)
	for k := range len(own) {
		sum += in[first+k]
		own[k] = sum
	}
	before, total := blockScan(t, sum)
	if t.ThreadIdx.X == 0 {
		passed[1] = lookBack(t, tile, total, states, totals, prefixes)
	}
	t.SyncThreads()
	for k := range len(own) {
		out[first+k] = passed[1] + before + own[k]
	}
}

func scan1(t gpu.Thread, in, out, next, states, totals, prefixes []int32) {
	scanTile[[1]int32](t, in, out, next, states, totals, prefixes)
}

func scan8(t gpu.Thread, in, out, next, states, totals, prefixes []int32) {
	scanTile[[8]int32](t, in, out, next, states, totals, prefixes)
}

// matmulRegisters gives each thread 4 × 4 results, which a card keeps in registers.
func matmulRegisters(t gpu.Thread, a, b, c []float32, n int) {
	tileA, tileB := gpu.Shared[[16]float32](t, 64), gpu.Shared[[64]float32](t, 16)
	x, y, top, left := t.ThreadIdx.X, t.ThreadIdx.Y, 64*t.BlockIdx.Y, 64*t.BlockIdx.X
	var sums [4][4]float32
	var column, row [4]float32
	for at := 0; at < n; at += 16 {
		for i := range 4 {
			tileA[4*y+i][x] = a[(top+4*y+i)*n+at+x]
			tileB[y][16*i+x] = b[(at+y)*n+left+16*i+x]
		}
		t.SyncThreads()
		for k := range 16 {
			for i := range 4 {
				column[i], row[i] = tileA[4*y+i][k], tileB[k][4*x+i]
			}
			for i := range 4 {
				for j := range 4 {
					sums[i][j] += column[i] * row[j]
				}
			}
		}
		t.SyncThreads()
	}
	for i := range 4 {
		for j := range 4 {
			c[(top+4*y+i)*n+left+4*x+j] = sums[i][j]
		}
	}
}
