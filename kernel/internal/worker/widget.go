package worker

import (
	"fmt"
	"slices"
	"sync"

	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/kernel/internal/pipe"
)

// showWidget draws a widget's first picture. A failure takes the picture's place, since another setting may do.
func (w *worker) showWidget(widget *output.Widget) {
	shown := pipe.Event{Kind: pipe.Show}
	w.emit(pipe.Event{Kind: pipe.Draw})
	defer func() {
		if w.Context().Err() != nil {
			return // the whole cell is being stopped
		}
		cause := recover()
		if failure, ok := cause.(*host.Failure); ok {
			shown.Content.Text = failure.Message
		} else if cause != nil {
			shown.Content.Text = fmt.Sprint("panic: ", cause)
		}
		shown.Widget = w.keep(widget)
		w.emit(shown)
	}()
	shown.Content = widget.Settle(nil, func(c output.Control) { shown.Controls = append(shown.Controls, c) })
}

func (w *worker) redraw(j job) pipe.Event {
	w.mu.Lock()
	widget := w.widgets[j.Widget]
	w.mu.Unlock()
	var (
		mu       sync.Mutex // an interrupted Draw may still be running when Call returns
		picture  output.Content
		controls []output.Control
	)
	failure := w.session.Call(j.ctx, func() {
		content := widget.Settle(j.Controls, func(c output.Control) {
			mu.Lock()
			defer mu.Unlock()
			controls = append(controls, c)
		})
		mu.Lock()
		defer mu.Unlock()
		picture = content
	})
	mu.Lock()
	defer mu.Unlock()
	done := outcome(&picture, failure)
	done.Controls = slices.Clone(controls)
	return done
}

// keep remembers a widget, and returns its number.
func (w *worker) keep(widget *output.Widget) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.widget++
	w.widgets[w.widget] = widget
	delete(w.widgets, w.widget-pipe.MaxWidgets)
	return w.widget
}

func (w *worker) release(widgets []int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, number := range widgets {
		delete(w.widgets, number)
	}
}
