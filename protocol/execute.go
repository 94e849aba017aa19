package protocol

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// "Run All" sends its cells one after another, and a cell can fail before the rest
// have arrived. So after an error the server waits until its queue has been quiet for
// a moment. A notebook in a browser gets longer: it sends more slowly, and its user
// already sees the error.
const (
	quietForScript   = 5 * time.Millisecond
	quietForNotebook = 100 * time.Millisecond
)

type executeRequest struct {
	Code         string            `json:"code"`
	Silent       bool              `json:"silent"`
	StoreHistory bool              `json:"store_history"`
	AllowStdin   bool              `json:"allow_stdin"`
	StopOnError  bool              `json:"stop_on_error"`
	Expressions  map[string]string `json:"user_expressions"`
}

type executeReply struct {
	outcome
	Count       int                        `json:"execution_count"`
	Expressions map[string]expressionValue `json:"user_expressions,omitzero"`
	Payload     []struct{}                 `json:"payload,omitzero"`
}

type expressionValue struct {
	outcome
	Data     *Bundle   `json:"data,omitempty"`
	Metadata *struct{} `json:"metadata,omitempty"`
}

func (s *Server) execute(ctx context.Context, r *request, out *Output) (any, error) {
	content := executeRequest{StoreHistory: true, AllowStdin: true, StopOnError: true}
	if err := r.decode(&content); err != nil {
		return nil, err
	}
	if r.abort {
		// The specification deprecates this status, but it is what front ends look for.
		// It has no count, or JupyterLab would number the cell as if it had run.
		return outcome{Status: "aborted"}, nil
	}
	cell := Cell{Code: content.Code, ID: r.cellID()}
	if content.StoreHistory && !content.Silent {
		cell.Number = s.history.add(content.Code)
	}
	out.begin(content, s.history.count())

	if failure := s.kernel.Execute(ctx, cell, out); failure != nil {
		s.interrupts.settle()
		out.fail(failure)
		if content.StopOnError && !content.Silent {
			s.abortQueue(cell)
		}
		return executeReply{outcome: failed(failure), Count: s.history.count()}, nil
	}
	s.history.setResult(cell.Number, out.resultText())
	values := s.evaluate(ctx, content.Expressions)
	return executeReply{succeeded, s.history.count(), values, []struct{}{}}, nil
}

func (r *request) cellID() string {
	var metadata struct {
		CellID string `json:"cellId"`
	}
	_ = json.Unmarshal(r.Metadata, &metadata) // metadata is the front end's own, and may be anything
	return metadata.CellID
}

func (s *Server) abortQueue(failed Cell) {
	quiet := quietForScript
	if failed.ID != "" {
		quiet = quietForNotebook
	}
	const maxRounds = 10 // a client that never stops sending must still get its reply
	for range maxRounds {
		s.aborted = len(s.queue)
		time.Sleep(quiet)
		if len(s.queue) == s.aborted {
			return
		}
	}
}

func (s *Server) evaluate(ctx context.Context, expressions map[string]string) map[string]expressionValue {
	values := map[string]expressionValue{}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		if data, failure := s.kernel.Evaluate(ctx, expressions[name]); failure != nil {
			values[name] = expressionValue{outcome: failed(failure)}
		} else {
			values[name] = expressionValue{succeeded, &data, &struct{}{}}
		}
	}
	return values
}
