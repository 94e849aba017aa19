package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// historySession numbers the only session there is: history ends with the process.
const historySession = 1

// history is the cells that were run. In[n] is at index n-1.
type history struct{ entries []historyEntry }

type historyEntry struct {
	number     int
	code       string
	result     *string // the plain text of its value, if it had one
	withResult bool    // whether the client asked for the result
}

// MarshalJSON writes the tuple of the specification.
func (e historyEntry) MarshalJSON() ([]byte, error) {
	if e.withResult {
		return json.Marshal([]any{historySession, e.number, []*string{&e.code, e.result}})
	}
	return json.Marshal([]any{historySession, e.number, e.code})
}

func (h *history) count() int { return len(h.entries) }

func (h *history) add(code string) (number int) {
	h.entries = append(h.entries, historyEntry{number: h.count() + 1, code: code})
	return h.count()
}

func (h *history) setResult(number int, text *string) {
	const maxKept = 4096
	if number == 0 || text == nil {
		return
	}
	kept := strings.Clone((*text)[:byteOffset(*text, maxKept)])
	h.entries[number-1].result = &kept
}

type historyRequest struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"`
	Start   int    `json:"start"`
	Stop    int    `json:"stop"`
	N       int    `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

func (s *Server) recall(_ context.Context, r *request, _ *Output) (any, error) {
	query := historyRequest{Access: "tail", N: math.MaxInt, Pattern: "*"}
	if err := r.decode(&query); err != nil {
		return nil, err
	}
	wanted, err := query.filter()
	if err != nil {
		return nil, err
	}
	found, seen := []historyEntry{}, map[string]bool{}
	for _, entry := range slices.Backward(s.history.entries) {
		if len(found) < query.N && wanted(entry) && !seen[entry.code] {
			entry.withResult = query.Output
			found = append(found, entry)
			seen[entry.code] = query.Unique
		}
	}
	slices.Reverse(found)
	return struct {
		outcome
		History []historyEntry `json:"history"`
	}{succeeded, found}, nil
}

func (q historyRequest) filter() (func(historyEntry) bool, error) {
	switch q.Access {
	case "tail":
		return func(historyEntry) bool { return true }, nil
	case "range":
		current := q.Session == 0 || q.Session == historySession
		return func(e historyEntry) bool {
			return current && e.number >= q.Start && (q.Stop == 0 || e.number < q.Stop)
		}, nil
	case "search":
		glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(q.Pattern))
		pattern, err := regexp.Compile("(?s)^" + glob + "$")
		return func(e historyEntry) bool { return pattern.MatchString(e.code) }, err
	}
	return nil, fmt.Errorf("its hist_access_type is %q, not tail, range or search", q.Access)
}
