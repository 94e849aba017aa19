package cudart

import (
	"encoding/binary"
	"slices"

	"warpbook/gpu/internal/cprogram/process"
	"warpbook/internal/scalar"
)

// graph is a cudaGraph_t or a cudaGraphExec_t. Each node comes after those that it depends on.
type graph struct {
	nodes   []*node
	streams []*queue // that it is capturing, the first one first
	lanes   []*queue // on which its nodes run
}

type node struct {
	*work // nil if it is empty
	index int
	needs []int
}

func (g *graph) add(w *work, needs []*node) *node {
	n := &node{work: w, index: len(g.nodes)}
	for _, need := range needs {
		n.needs = append(n.needs, need.index)
	}
	g.nodes = append(g.nodes, n)
	return n
}

// include brings a stream into the capture, behind the given nodes.
func (g *graph) include(q *queue, tails []*node) {
	if q.capture == nil {
		q.capture, q.tails, g.streams = g, nil, append(g.streams, q)
	}
	q.tails = slices.Concat(q.tails, tails)
}

func (g *graph) clone() *graph {
	twin := &graph{}
	for _, n := range g.nodes {
		twin.nodes = append(twin.nodes, &node{n.work, n.index, n.needs})
	}
	return twin
}

// replay runs a graph in a stream. Nodes share a lane only where one depends on the other, so a
// missing dependency shows as a race.
func (r *Runtime) replay(g *graph, stream *queue) *failure {
	start, ends := r.mark(stream), make([]moment, len(g.nodes))
	var lastIn []int // the latest node of each lane
	for _, n := range g.nodes {
		lane := slices.IndexFunc(lastIn, func(last int) bool { return slices.Contains(n.needs, last) })
		if lane < 0 {
			lane, lastIn = len(lastIn), append(lastIn, 0)
		}
		if lastIn[lane] = n.index; lane == len(g.lanes) {
			g.lanes = append(g.lanes, r.newQueue(false))
			g.lanes[lane].name = "a branch of the graph"
		}
		q := g.lanes[lane]
		q.end.join(start)
		for _, need := range n.needs {
			q.end.join(ends[need])
		}
		if n.work != nil {
			if failed := n.do(q); failed != nil {
				return failed
			}
		}
		ends[n.index] = q.end.clone()
		stream.end.join(q.end)
	}
	r.mark(stream)
	return nil
}

func (r *Runtime) replaying(g *graph) *work {
	return &work{do: func(q *queue) *failure { return r.replay(g, q) }}
}

const aGraph = "a graph"

func (r *Runtime) graphAPI() api {
	duplicate := func(a args) *failure {
		return with(r, a.Pointer(1), aGraph, func(g *graph) *failure { return r.create(a.Pointer(0), g.clone()) })
	}
	all := api{
		"cudaGraphCreate": func(a args) *failure { return r.create(a.Pointer(0), &graph{}) },
		"cudaGraphClone":  duplicate, "cudaGraphInstantiateWithFlags": duplicate,
		"cudaGraphDestroy": destroyer[graph](r, aGraph), "cudaGraphExecDestroy": destroyer[graph](r, aGraph),
		"cudaGraphLaunch": func(a args) *failure {
			return with(r, a.Pointer(0), aGraph, func(g *graph) *failure {
				return r.submit(a.Pointer(1), r.replaying(g), false)
			})
		},
		"cudaGraphGetNodes": func(a args) *failure {
			return with(r, a.Pointer(0), aGraph, func(g *graph) *failure {
				count := len(g.nodes)
				if a[1] != 0 {
					count = int(min(uint64(count), r.Load(a.Pointer(2), 8)))
					for i, n := range g.nodes[:count] {
						r.create(a.Pointer(1).Add(8*i), n)
					}
				}
				return r.give(a.Pointer(2), 8, count)
			})
		},
		"cudaGraphExecKernelNodeSetParams": func(a args) *failure {
			return with(r, a.Pointer(0), aGraph, func(g *graph) *failure {
				return with(r, a.Pointer(1), "a node", func(n *node) (failed *failure) {
					if n.index >= len(g.nodes) {
						return r.fail(invalidValue, "", "the node is not in this graph")
					}
					g.nodes[n.index].work, failed = r.kernelNode(r.structure(a, 2))
					return failed
				})
			})
		},
		"cudaStreamBeginCapture": func(a args) *failure { return r.withQueue(a.Pointer(0), r.beginCapture) },
		"cudaStreamEndCapture": func(a args) *failure {
			return r.withQueue(a.Pointer(0), func(q *queue) *failure { return r.endCapture(q, a.Pointer(1)) })
		},
		"cudaStreamIsCapturing": func(a args) *failure {
			return r.withQueue(a.Pointer(0), func(q *queue) *failure { return r.give(a.Pointer(1), 4, process.Bool(q.capture != nil)) })
		},
	}
	for name, prepare := range map[string]func(args) (*work, *failure){
		"cudaGraphAddEmptyNode":    func(args) (*work, *failure) { return nil, nil },
		"cudaGraphAddKernelNode":   func(a args) (*work, *failure) { return r.kernelNode(r.structure(a, 4)) },
		"cudaGraphAddMemcpyNode":   func(a args) (*work, *failure) { return r.copying(transfer3D(r.structure(a, 4))) },
		"cudaGraphAddMemcpyNode1D": func(a args) (*work, *failure) { return r.copying(plain(a.Pointer(4), a.Pointer(5), a[6], a.Int(7))) },
		"cudaGraphAddMemsetNode":   func(a args) (*work, *failure) { return r.memsetNode(r.structure(a, 4)) },
		"cudaGraphAddChildGraphNode": func(a args) (*work, *failure) {
			child, failed := lookUp[graph](r, a.Pointer(4), aGraph)
			if failed != nil {
				return nil, failed
			}
			return r.replaying(child.clone()), nil
		},
		"cudaGraphAddHostNode": func(a args) (*work, *failure) {
			p := r.structure(a, 4)
			return r.hostWork(p.pointer("fn"), uint64(p.get("userData"))), nil
		},
	} {
		all[name] = func(a args) *failure {
			return with(r, a.Pointer(1), aGraph, func(g *graph) *failure { return r.addNode(g, a, prepare) })
		}
	}
	return all
}

func (r *Runtime) addNode(g *graph, a args, prepare func(args) (*work, *failure)) *failure {
	var needs []*node
	for i := range a.Int(3) {
		need, failed := lookUp[node](r, scalar.Pointer(r.Load(a.Pointer(2).Add(8*i), 8)), "a node")
		if failed != nil {
			return failed
		}
		if !slices.Contains(g.nodes, need) {
			return r.fail(invalidValue, "", "dependency %d is a node of another graph", i)
		}
		needs = append(needs, need)
	}
	w, failed := prepare(a)
	if failed != nil {
		return failed
	}
	return r.create(a.Pointer(0), g.add(w, needs))
}

func (r *Runtime) kernelNode(p structure) (*work, *failure) {
	return r.indirectLaunch(p.pointer("func"), p.field("gridDim").at, p.field("blockDim").at, p.pointer("kernelParams"), uint64(p.get("sharedMemBytes")))
}

func (r *Runtime) memsetNode(p structure) (*work, *failure) {
	size := uint64(p.get("elementSize"))
	if size != 1 && size != 2 && size != 4 {
		return nil, r.fail(invalidValue, "", "elementSize is %d, but must be 1, 2 or 4", size)
	}
	pattern := binary.LittleEndian.AppendUint32(nil, uint32(p.get("value")))[:size]
	return r.filling(region{at: p.pointer("dst"), pitch: uint64(p.get("pitch"))}, box{product(size, uint64(p.get("width"))), uint64(p.get("height")), 1}, pattern)
}

func (r *Runtime) beginCapture(q *queue) *failure {
	switch {
	case q == r.legacy:
		return r.fail(captureUnsupported, "Create a stream for it.", "the default stream cannot be captured")
	case q.capture != nil:
		return r.fail(illegalState, "", "the stream is being captured already")
	}
	new(graph).include(q, nil)
	return nil
}

func (r *Runtime) endCapture(q *queue, result scalar.Pointer) *failure {
	g := q.capture
	if g == nil || g.streams[0] != q {
		return r.fail(illegalState, "", "no capture began in this stream")
	}
	for _, member := range g.streams {
		member.capture = nil
	}
	g.streams = nil
	return r.create(result, g)
}
