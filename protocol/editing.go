package protocol

import (
	"context"
	"math"
	"unicode/utf8"
)

// codeAt reads a request's code, and its cursor as a byte offset.
func (r *request) codeAt() (code string, cursor int, err error) {
	content := struct {
		Code   string `json:"code"`
		Cursor int    `json:"cursor_pos"`
	}{Cursor: math.MaxInt}
	err = r.decode(&content)
	return content.Code, byteOffset(content.Code, content.Cursor), err
}

func byteOffset(code string, codePoints int) int {
	for offset := range code {
		if codePoints <= 0 {
			return offset
		}
		codePoints--
	}
	return len(code)
}

func codePoints(code string, offset int) int {
	return utf8.RuneCountInString(code[:max(0, min(offset, len(code)))])
}

func (s *Server) complete(ctx context.Context, r *request, _ *Output) (any, error) {
	code, cursor, err := r.codeAt()
	if err != nil {
		return nil, err
	}
	// JupyterLab and VS Code take each match's icon and signature from this metadata.
	type detail struct {
		Start     int    `json:"start"`
		End       int    `json:"end"`
		Text      string `json:"text"`
		Kind      string `json:"type"`
		Signature string `json:"signature"`
	}
	completion := s.kernel.Complete(ctx, code, cursor)
	start, end := codePoints(code, completion.Start), codePoints(code, completion.End)
	matches, details := []string{}, []detail{}
	for _, match := range completion.Matches {
		matches = append(matches, match.Text)
		details = append(details, detail{start, end, match.Text, match.Kind, match.Signature})
	}
	return struct {
		outcome
		Matches  []string            `json:"matches"`
		Start    int                 `json:"cursor_start"`
		End      int                 `json:"cursor_end"`
		Metadata map[string][]detail `json:"metadata"`
	}{succeeded, matches, start, end, map[string][]detail{"_jupyter_types_experimental": details}}, nil
}

func (s *Server) inspect(ctx context.Context, r *request, _ *Output) (any, error) {
	code, cursor, err := r.codeAt()
	if err != nil {
		return nil, err
	}
	data := map[string]string{}
	help, found := s.kernel.Inspect(ctx, code, cursor)
	if found {
		data["text/plain"] = help
	}
	return struct {
		outcome
		Found    bool              `json:"found"`
		Data     map[string]string `json:"data"`
		Metadata struct{}          `json:"metadata"`
	}{outcome: succeeded, Found: found, Data: data}, nil
}

func (s *Server) isComplete(ctx context.Context, r *request, _ *Output) (any, error) {
	code, _, err := r.codeAt()
	if err != nil {
		return nil, err
	}
	status, indent := s.kernel.IsComplete(ctx, code)
	reply := map[string]string{"status": status}
	if status == "incomplete" {
		reply["indent"] = indent
	}
	return reply, nil
}
