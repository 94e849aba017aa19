package stream

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestOnlyALongWaitStopsWhatIsInItsWay(t *testing.T) {
	started, ended := make(chan context.Context), make(chan error)
	go func() {
		ended <- Do(t.Context(), func(ctx context.Context) {
			started <- ctx
			<-ctx.Done()
		})
	}()
	ahead := <-started
	for _, wait := range []time.Duration{0, 2 * patience} {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		err := Do(ctx, func(context.Context) { t.Error("it ran out of turn") })
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || (ahead.Err() != nil) != (wait > 0) {
			t.Fatalf("after %v: got %v, and the operation ahead has %v", wait, err, ahead.Err())
		}
	}
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
