package worker

import (
	"context"
	"io"
	"time"
	"weak"

	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/internal/cell/source"
	"warpbook/internal/cell/typed"
	"warpbook/internal/run/record"
	"warpbook/kernel/internal/pipe"
)

// The methods in this file make a worker a session.Front and a host.Notebook.

func (w *worker) Show(content output.Content) {
	if content.Widget != nil {
		w.showWidget(content.Widget)
		return
	}
	w.emit(pipe.Event{Kind: pipe.Show, Content: content})
}

func (w *worker) ReadLine(ctx context.Context) (string, error) {
	w.asking.Lock()
	defer w.asking.Unlock()
	if err := ctx.Err(); err != nil {
		return "", err
	}
	w.question++
	w.emit(pipe.Event{Kind: pipe.Ask, Count: w.question})
	for {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case answer := <-w.answers:
			switch {
			case answer.Number != w.question: // for a question that was interrupted
			case answer.EOF:
				return "", io.EOF
			default:
				return answer.Text, nil
			}
		}
	}
}

func (w *worker) Program() typed.Program { return w.session.Program() }

func (w *worker) Context() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.session.Context(w.cell)
}

func (w *worker) Stdout() io.Writer { return w.streams[0].own }

type reportKey struct {
	kind record.Kind
	pos  source.Pos
}

func (w *worker) Report(launch *record.Launch, findings []record.Finding) {
	var fresh []record.Finding
	w.mu.Lock()
	for _, f := range findings {
		if f.Kind.Level() == record.Error || !w.reported[reportKey{f.Kind, f.Pos}] {
			fresh = append(fresh, f)
		}
	}
	// Only now: one launch may have several findings of a kind in one place, on different arrays.
	for _, f := range fresh {
		w.reported[reportKey{f.Kind, f.Pos}] = true
	}
	if launch != nil && len(fresh) == len(launch.Findings) {
		w.told[weak.Make(launch)] = true
	}
	w.mu.Unlock()
	if len(fresh) > 0 {
		w.Show(host.Pictures.Findings(launch, fresh))
	}
}

func (w *worker) Reported(launch *record.Launch) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.told[weak.Make(launch)]
}

func (w *worker) Notice(text string) { w.Show(output.Content{Text: text}) }

// progressInterval also keeps a cell that is quicker from showing a progress line at all.
const progressInterval = 300 * time.Millisecond

func (w *worker) Progress(label string, done, total int) {
	w.mu.Lock()
	tell := done >= total && label == w.progress
	if tell {
		w.progress = ""
	} else if tell = done < total && time.Since(w.progressTime) >= progressInterval; tell {
		w.progress, w.progressTime = label, time.Now()
	}
	w.mu.Unlock()
	if tell {
		w.emit(pipe.Event{Kind: pipe.Progress, Text: label, Count: done, Total: total})
	}
}
