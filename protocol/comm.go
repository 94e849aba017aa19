package protocol

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/google/uuid"
)

// comms holds the target name of each comm that the kernel has open, by id.
type comms struct {
	mu      sync.Mutex
	targets map[string]string
}

func (c *comms) open(id, target string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.targets == nil {
		c.targets = map[string]string{}
	}
	c.targets[id] = target
}

func (c *comms) isOpen(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, open := c.targets[id]
	return open
}

func (c *comms) close(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.targets, id)
}

type commContent struct {
	ID     string          `json:"comm_id"`
	Target string          `json:"target_name,omitempty"`
	Data   json.RawMessage `json:"data"`
}

// OpenComm opens a comm to a target in the front end, and returns its id.
func (o *Output) OpenComm(target string, metadata, data json.RawMessage) string {
	id := uuid.NewString()
	o.server.comms.open(id, target)
	o.sendComm("comm_open", metadata, commContent{id, target, data})
	return id
}

// SendComm sends data over a comm.
func (o *Output) SendComm(id string, data json.RawMessage) {
	o.sendComm("comm_msg", nil, commContent{ID: id, Data: data})
}

// CloseComm closes a comm.
func (o *Output) CloseComm(id string) {
	o.server.comms.close(id)
	o.sendComm("comm_close", nil, commContent{ID: id, Data: json.RawMessage("{}")})
}

// sendComm sends even for a silent request, since both ends must agree on what is open.
func (o *Output) sendComm(kind string, metadata json.RawMessage, content commContent) {
	if metadata == nil {
		metadata = json.RawMessage("{}")
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	o.publish(o.encode(kind, metadata, content))
}

// commOpen refuses, as the specification asks of an unknown target: the kernel has none.
func (s *Server) commOpen(_ context.Context, r *request, out *Output) (any, error) {
	var content commContent
	err := r.decode(&content)
	if err == nil {
		out.CloseComm(content.ID)
	}
	return nil, err
}

func (s *Server) commMessage(ctx context.Context, r *request, out *Output) (any, error) {
	var content commContent
	err := r.decode(&content)
	if err == nil && s.comms.isOpen(content.ID) {
		s.kernel.Receive(ctx, content.ID, content.Data, out)
	}
	return nil, err
}

func (s *Server) commClose(_ context.Context, r *request, _ *Output) (any, error) {
	var content commContent
	err := r.decode(&content)
	s.comms.close(content.ID)
	return nil, err
}

func (s *Server) commInfo(_ context.Context, r *request, _ *Output) (any, error) {
	type info struct {
		Target string `json:"target_name"`
	}
	var wanted info
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	open := map[string]info{}
	s.comms.mu.Lock()
	defer s.comms.mu.Unlock()
	for id, target := range s.comms.targets {
		if wanted.Target == "" || wanted.Target == target {
			open[id] = info{target}
		}
	}
	return struct {
		outcome
		Comms map[string]info `json:"comms"`
	}{succeeded, open}, nil
}
