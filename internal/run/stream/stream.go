// Package stream is CUDA's default stream: launches, and copies to and from buffers, take
// effect one after another, whichever goroutines ask for them. There is one for all
// devices, since a slice or a buffer may be given to any.
package stream

import (
	"context"
	"sync/atomic"
	"time"
)

// patience is how long an operation must have kept another waiting to be stopped with it.
const patience = time.Second

type operation struct{ stop context.CancelFunc }

var (
	turn    = make(chan struct{}, 1) // a channel's senders are served in order
	running atomic.Pointer[operation]
)

// Do calls f when all earlier operations have ended, or returns the context's error.
//
// An endless launch from a goroutine of an earlier cell would hold up every later one, so
// interrupting a long wait also cancels the context of the operation that is in the way.
func Do(ctx context.Context, f func(context.Context)) error {
	select {
	case turn <- struct{}{}:
	default:
		if err := wait(ctx); err != nil {
			return err
		}
	}
	op := &operation{stop: func() {}}
	if ctx.Done() != nil {
		ctx, op.stop = context.WithCancel(ctx)
	}
	running.Store(op)
	defer func() {
		running.Store(nil)
		op.stop()
		<-turn
	}()
	f(ctx)
	return nil
}

func wait(ctx context.Context) error {
	ahead, since := running.Load(), time.Now()
	select {
	case turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		if ahead != nil && time.Since(since) >= patience {
			ahead.stop() // it does nothing to one that has ended
		}
		return ctx.Err()
	}
}
