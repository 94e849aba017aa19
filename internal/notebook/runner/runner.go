// Package runner executes a notebook as a front end would, through a new Jupyter kernel
// over ZeroMQ, and writes it as a web page.
//
// It follows nbclient's and papermill's cell tags: "skip-execution", "raises-exception"
// and "parameters".
package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"warpbook/internal/notebook/ipynb"
	"warpbook/kernel"
	"warpbook/protocol"
)

// Status is how a cell or a notebook ended.
type Status string

// The statuses. A notebook is OK or Failed.
const (
	OK       Status = "ok"
	Failed   Status = "failed"
	TimedOut Status = "timeout"
	Skipped  Status = "skipped"
)

// Options say how to run a notebook. The zero value works.
type Options struct {
	Dir       string        // the cells' working directory
	Timeout   time.Duration // for each cell; 0 is no limit
	KeepGoing bool          // run the cells after one that failed
	// Ran, if set, is called after each cell that was run.
	Ran func(cell *ipynb.Cell, done, total int)
}

// CellResult is how one code cell ended.
type CellResult struct {
	Number  int     `json:"number"` // among all cells, from 1
	ID      string  `json:"id,omitempty"`
	Status  Status  `json:"status"`
	Seconds float64 `json:"seconds"`
	Error   string  `json:"error,omitempty"`
}

// Bad reports whether the cell makes its notebook fail.
func (r CellResult) Bad() bool { return r.Status == Failed || r.Status == TimedOut }

// Run executes the notebook's code cells and fills in their outputs. A failing cell is
// a result; an error means that the run could not be completed.
func Run(ctx context.Context, notebook *ipynb.Notebook, options Options) ([]CellResult, error) {
	client, stop, err := kernel.Start(ctx, kernel.Options{Dir: options.Dir})
	if err != nil {
		return nil, err
	}
	defer stop()
	if err := recordLanguage(ctx, client, notebook); err != nil {
		return nil, err
	}
	outputs := newRecorder()
	defer dropBlanks(notebook)

	total := 0
	for _, cell := range notebook.Cells {
		if runnable(cell) {
			total++
		}
	}
	var results []CellResult
	done, stopped := 0, false
	for i, cell := range notebook.Cells {
		if cell.Type != "code" || strings.TrimSpace(cell.Source) == "" {
			continue
		}
		result := CellResult{Status: Skipped}
		if runnable(cell) && !stopped {
			if result, err = runCell(ctx, client, cell, outputs, options.Timeout); err != nil {
				return results, err
			}
			stopped = result.Bad() && !options.KeepGoing
			if done++; options.Ran != nil {
				options.Ran(cell, done, total)
			}
		}
		result.Number, result.ID = i+1, cell.ID
		results = append(results, result)
	}
	return results, nil
}

func runnable(cell *ipynb.Cell) bool {
	return cell.Type == "code" && strings.TrimSpace(cell.Source) != "" && !cell.HasTag("skip-execution")
}

func recordLanguage(ctx context.Context, client *protocol.Client, notebook *ipynb.Notebook) error {
	reply, err := client.Send("kernel_info_request", nil).Wait(ctx, nil)
	if err != nil {
		return err
	}
	var info struct {
		Language json.RawMessage `json:"language_info"`
	}
	if err := json.Unmarshal(reply.Content, &info); err != nil {
		return err
	}
	notebook.SetLanguage(info.Language)
	return nil
}

func runCell(ctx context.Context, client *protocol.Client, cell *ipynb.Cell, outputs *recorder, limit time.Duration) (CellResult, error) {
	start := time.Now()
	call := client.Send("execute_request", struct {
		Code        string `json:"code"`
		AllowStdin  bool   `json:"allow_stdin"`
		StopOnError bool   `json:"stop_on_error"`
	}{Code: cell.Source})
	outputs.begin(cell)
	reply, timedOut, err := await(ctx, client, call, outputs.observe, limit)
	if err != nil {
		return CellResult{}, err
	}
	var content struct {
		Status    string   `json:"status"`
		Count     int      `json:"execution_count"`
		Traceback []string `json:"traceback"`
	}
	if err := json.Unmarshal(reply.Content, &content); err != nil {
		return CellResult{}, err
	}
	cell.Count = content.Count
	result := CellResult{Status: OK, Seconds: Seconds(time.Since(start)), Error: strings.Join(content.Traceback, "\n")}
	switch {
	case timedOut:
		message := fmt.Sprintf("The cell was stopped at its time limit of %v.", limit)
		cell.Outputs = append(cell.Outputs, &ipynb.Output{Type: "error", Name: "Timeout", Message: message, Traceback: []string{message}})
		result.Status, result.Error = TimedOut, strings.TrimSpace(message+"\n"+result.Error)
	case content.Status != "ok" && !cell.HasTag("raises-exception"):
		result.Status = Failed
	}
	return result, nil
}

// await interrupts a call that is still running at the limit.
func await(ctx context.Context, client *protocol.Client, call *protocol.Call, observe func(protocol.Message), limit time.Duration) (reply protocol.Message, timedOut bool, err error) {
	if limit == 0 {
		reply, err = call.Wait(ctx, observe)
		return reply, false, err
	}
	// The interrupt is repeated, because one that overtakes its cell by far does nothing.
	for patience := limit; ; patience, timedOut = time.Second, true {
		limited, cancel := context.WithTimeout(ctx, patience)
		reply, err = call.Wait(limited, observe)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return reply, timedOut, err
		}
		// Waited for, or it might stop the next cell.
		if _, err := client.Send("interrupt_request", nil).Wait(ctx, nil); err != nil {
			return reply, true, err
		}
	}
}

// Seconds returns d as reports give it, to the millisecond.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
