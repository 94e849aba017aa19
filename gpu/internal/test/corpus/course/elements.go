package course

import (
	"fmt"

	"warpbook/gpu"
)

// Hello prints who each thread is.
func Hello(t gpu.Thread) {
	fmt.Printf("block %d thread (%d, %d)\n", t.BlockIdx.X, t.ThreadIdx.X, t.ThreadIdx.Y)
}

// Saxpy adds a times x to y.
func Saxpy(t gpu.Thread, a float32, x, y []float32) {
	if i := t.Global().X; i < len(y) {
		y[i] += float32(a * x[i])
	}
}

// Squares covers any length with any grid.
func Squares(t gpu.Thread, in []int32, out []int64) {
	for i := t.Global().X; i < len(in); i += t.GridDim.X * t.BlockDim.X {
		out[i] = int64(in[i]) * int64(in[i])
	}
}

// Pixel is a colour.
type Pixel struct{ R, G, B uint8 }

func (p Pixel) gray() uint8 { return uint8((77*int(p.R) + 150*int(p.G) + 29*int(p.B)) >> 8) }

// InvertedGray makes the negative of an image, in gray.
func InvertedGray(t gpu.Thread, in []Pixel, out []uint8, width, height int) {
	if p := t.Global(); p.X < width && p.Y < height {
		out[p.Y*width+p.X] = 255 - in[p.Y*width+p.X].gray()
	}
}

// Blur averages the pixels within radius that are in the image.
func Blur(t gpu.Thread, in, out []uint8, width, height, radius int) {
	x, y := t.Global().X, t.Global().Y
	if x >= width || y >= height {
		return
	}
	sum, count := 0, 0
	for row := y - radius; row <= y+radius; row++ {
		for col := x - radius; col <= x+radius; col++ {
			if row < 0 || row >= height || col < 0 || col >= width {
				continue
			}
			sum += int(in[row*width+col])
			count++
		}
	}
	out[y*width+x] = uint8(sum / count)
}

// Heat takes one time step on a plate whose edges keep their temperature.
func Heat(t gpu.Thread, now, next []float64, width, height int) {
	x, y := t.Global().X, t.Global().Y
	switch i := y*width + x; {
	case x >= width || y >= height:
	case x == 0, y == 0, x == width-1, y == height-1:
		next[i] = now[i]
	default:
		next[i] = (now[i-1] + now[i+1] + now[i-width] + now[i+width]) / 4
	}
}

// SparseRows is a matrix in compressed sparse rows.
type SparseRows struct {
	Starts, Cols []int32
	Values       []float32
}

// SparseCSR multiplies m by x, with a thread for each row.
func SparseCSR(t gpu.Thread, m SparseRows, x, y []float32) {
	row := t.Global().X
	if row >= len(y) {
		return
	}
	var sum float32
	for i := m.Starts[row]; i < m.Starts[row+1]; i++ {
		sum += m.Values[i] * x[m.Cols[i]]
	}
	y[row] = sum
}

// SparseJDS does the same for jagged diagonals: the rows are sorted by length, and
// m.Starts has where the first, second and later entries of all rows begin.
func SparseJDS(t gpu.Thread, m SparseRows, rows []int32, x, y []float32) {
	r := int32(t.Global().X)
	if int(r) >= len(rows) {
		return
	}
	var sum float32
	for d := 0; d+1 < len(m.Starts) && m.Starts[d]+r < m.Starts[d+1]; d++ {
		i := m.Starts[d] + r
		sum += m.Values[i] * x[m.Cols[i]]
	}
	y[rows[r]] = sum
}

// Frontier takes one step of a breadth-first search. Unvisited nodes have level -1.
func Frontier(t gpu.Thread, starts, edges, levels, frontier, next, count []int32, level int32) {
	if t.Global().X >= len(frontier) {
		return
	}
	node := frontier[t.Global().X]
	for _, neighbour := range edges[starts[node]:starts[node+1]] {
		if gpu.AtomicCAS(&levels[neighbour], -1, level) == -1 {
			next[gpu.AtomicAdd(&count[0], 1)] = neighbour
		}
	}
}

// Layer is the shape of a convolution layer.
type Layer struct{ Channels, Maps, Height, Width, Kernel int }

// Forward runs a convolution layer and a ReLU. The grid is maps × tiles × images.
func Forward(t gpu.Thread, l Layer, in, weights, out []float32) {
	height, width := l.Height-l.Kernel+1, l.Width-l.Kernel+1
	across := gpu.Blocks(width, t.BlockDim.X)
	image, m := t.BlockIdx.Z, t.BlockIdx.X
	y := t.BlockIdx.Y/across*t.BlockDim.Y + t.ThreadIdx.Y
	x := t.BlockIdx.Y%across*t.BlockDim.X + t.ThreadIdx.X
	if y >= height || x >= width {
		return
	}
	pixel := func(c, y, x int) float32 { return in[((image*l.Channels+c)*l.Height+y)*l.Width+x] }
	var sum float32
	for c := range l.Channels {
		for p := range l.Kernel {
			for q := range l.Kernel {
				sum += pixel(c, y+p, x+q) * weights[((m*l.Channels+c)*l.Kernel+p)*l.Kernel+q]
			}
		}
	}
	out[((image*l.Maps+m)*height+y)*width+x] = max(sum, 0)
}
