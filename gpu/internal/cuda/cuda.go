// Package cuda runs a job on an NVIDIA card.
package cuda

import (
	"context"
	"errors"
	"time"

	"warpbook/gpu/internal/job"
	"warpbook/internal/device"
	"warpbook/internal/record"
)

// ErrNoCard is the cause of Open's error on a machine that simply has no card.
var ErrNoCard = errors.New("no NVIDIA card was found")

// Card is the machine's first card.
type Card struct{ spec *device.Spec }

// Open returns the card. Unless its error is [ErrNoCard], a card is present but
// unusable, and the error names the cause and the remedy.
func Open() (*Card, error) { return nil, ErrNoCard }

// Spec returns the card's limits.
func (c *Card) Spec() *device.Spec { return c.spec }

// Resources is what each thread of a kernel needs.
type Resources struct{ Registers, LocalBytes int }

// Resources compiles a job's kernel for the card.
func (c *Card) Resources(j *job.Job) (Resources, error) { return Compile(j, c.spec) }

// Compile compiles a job's kernel for any device, without a card.
func Compile(*job.Job, *device.Spec) (Resources, error) { return Resources{}, ErrNoCard }

// Options says what a run records.
type Options struct {
	Owners  bool
	Repeats int // timed runs after a warm-up, each from the same inputs
}

// Outcome is what a run did.
type Outcome struct {
	Faults     []job.Fault
	Printed    job.Printed
	Owners     []*record.Owners // one for each of Job.Memory, if asked for
	Idle       int
	Placements []record.Placement
	Elapsed    time.Duration
	Timings    []time.Duration
}

// Run runs a job. If it is interrupted it returns ctx's error.
func (c *Card) Run(context.Context, *job.Job, Options) (*Outcome, error) { return nil, ErrNoCard }
