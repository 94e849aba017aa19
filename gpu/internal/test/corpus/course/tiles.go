package course

import "warpbook/gpu"

const side = 16

// MatMul multiplies a (rows × inner) by b (inner × cols).
func MatMul(t gpu.Thread, a, b, c []float32, rows, inner, cols int) {
	row, col := t.Global().Y, t.Global().X
	if row < rows && col < cols {
		var sum float32
		for k := range inner {
			sum += a[row*inner+k] * b[k*cols+col]
		}
		c[row*cols+col] = sum
	}
}

// ReverseStatic reverses each run of 64 elements.
func ReverseStatic(t gpu.Thread, data []int32) { reverse(t, gpu.Shared[int32](t, 64), data) }

// ReverseDynamic reverses each block's elements, whatever its size.
func ReverseDynamic(t gpu.Thread, data []int32) { reverse(t, gpu.Shared[int32](t, t.BlockDim.X), data) }

func reverse(t gpu.Thread, tile, data []int32) {
	mine := data[t.BlockIdx.X*len(tile):]
	i, n := t.ThreadIdx.X, min(len(tile), len(mine))
	if i < n {
		tile[i] = mine[i]
	}
	t.SyncThreads()
	if i < n {
		mine[i] = tile[n-1-i]
	}
}

// Transpose writes columns, and so is slow.
func Transpose(t gpu.Thread, in, out []float32, rows, cols int) {
	if p := t.Global(); p.Y < rows && p.X < cols {
		out[p.X*rows+p.Y] = in[p.Y*cols+p.X]
	}
}

// TransposeTiled goes through a tile whose rows are of type Row. With a spare element
// in each, it has no bank conflicts. A block is 32 × 8.
func TransposeTiled[Row [32]float32 | [33]float32](t gpu.Thread, in, out []float32, rows, cols int) {
	tile := gpu.Shared[Row](t, 32)
	x, top, left := t.ThreadIdx.X, t.BlockIdx.Y*32, t.BlockIdx.X*32
	for y := t.ThreadIdx.Y; y < 32; y += t.BlockDim.Y {
		if top+y < rows && left+x < cols {
			tile[y][x] = in[(top+y)*cols+left+x]
		}
	}
	t.SyncThreads()
	for y := t.ThreadIdx.Y; y < 32; y += t.BlockDim.Y {
		if left+y < cols && top+x < rows {
			out[(left+y)*rows+top+x] = tile[x][y]
		}
	}
}

func entry(m []float32, row, col, rows, cols int) float32 {
	if row < 0 || row >= rows || col < 0 || col >= cols {
		return 0
	}
	return m[row*cols+col]
}

// MatMulTiled is MatMul in blocks of 16 × 16.
func MatMulTiled(t gpu.Thread, a, b, c []float32, rows, inner, cols int) {
	tileA, tileB := gpu.Shared[[side]float32](t, side), gpu.Shared[[side]float32](t, side)
	x, y, row, col := t.ThreadIdx.X, t.ThreadIdx.Y, t.Global().Y, t.Global().X
	var sum float32
	for start := 0; start < inner; start += side {
		tileA[y][x] = entry(a, row, start+x, rows, inner)
		tileB[y][x] = entry(b, start+y, col, inner, cols)
		t.SyncThreads()
		for k := range side {
			sum += tileA[y][k] * tileB[k][x]
		}
		t.SyncThreads()
	}
	if row < rows && col < cols {
		c[row*cols+col] = sum
	}
}

// MatMulCoarse gives each thread four results, a tile apart.
func MatMulCoarse(t gpu.Thread, a, b, c []float32, rows, inner, cols int) {
	var sums [4]float32
	tileA, tileB := gpu.Shared[[side]float32](t, side), gpu.Shared[[4 * side]float32](t, side)
	x, y, row := t.ThreadIdx.X, t.ThreadIdx.Y, t.Global().Y
	first := t.BlockIdx.X*len(sums)*side + x
	for step := range gpu.Blocks(inner, side) {
		tileA[y][x] = entry(a, row, step*side+x, rows, inner)
		for j := range sums {
			tileB[y][j*side+x] = entry(b, step*side+y, first+j*side, inner, cols)
		}
		t.SyncThreads()
		for k, v := range &tileA[y] {
			for j := range sums {
				sums[j] += v * tileB[k][j*side+x]
			}
		}
		t.SyncThreads()
	}
	for j, sum := range sums {
		if col := first + j*side; row < rows && col < cols {
			c[row*cols+col] = sum
		}
	}
}

// Convolve1D takes zeros beyond the ends. The filter has an odd length.
func Convolve1D(t gpu.Thread, in, filter, out []float32) {
	radius := len(filter) / 2
	tile := gpu.Shared[float32](t, t.BlockDim.X+2*radius)
	for i := t.ThreadIdx.X; i < len(tile); i += t.BlockDim.X {
		tile[i] = entry(in, 0, t.BlockIdx.X*t.BlockDim.X+i-radius, 1, len(in))
	}
	t.SyncThreads()
	if i := t.Global().X; i < len(out) {
		var sum float32
		for j, weight := range filter {
			sum += weight * tile[t.ThreadIdx.X+j]
		}
		out[i] = sum
	}
}

// Convolve3D loads a tile with its halo, and the inner threads compute. A block is 8 × 8 × 8.
func Convolve3D(t gpu.Thread, in, out []float32, size gpu.Dim3, filter [3][3][3]float32) {
	tile := gpu.Shared[[8][8]float32](t, 8)
	at := t.ThreadIdx
	x, y, z := t.BlockIdx.X*6+at.X-1, t.BlockIdx.Y*6+at.Y-1, t.BlockIdx.Z*6+at.Z-1
	inside := x >= 0 && x < size.X && y >= 0 && y < size.Y && z >= 0 && z < size.Z
	tile[at.Z][at.Y][at.X] = 0
	if inside {
		tile[at.Z][at.Y][at.X] = in[(z*size.Y+y)*size.X+x]
	}
	t.SyncThreads()
	if !inside || min(at.X, at.Y, at.Z) == 0 || max(at.X, at.Y, at.Z) == 7 {
		return
	}
	var sum float32
	for i := range filter {
		for j := range filter[i] {
			for k, weight := range filter[i][j] {
				sum += weight * tile[at.Z+i-1][at.Y+j-1][at.X+k-1]
			}
		}
	}
	out[(z*size.Y+y)*size.X+x] = sum
}
