package process

import "time"

// stepsPerNanosecond is about how many of the scalar machine's instructions an optimized build does in that time.
const stepsPerNanosecond = 6

// Clock is the program's time: an estimate of what the host's work and its waits would take
// with nvcc's build. The time that interpreting, checking and simulating take would teach
// that GPUs are slow.
type Clock struct {
	Start time.Time
	// OnCard says that the times of kernels are measured.
	OnCard bool

	process *Process
	waited  time.Duration
	reads   int
}

// Now is the time since the program started.
func (c *Clock) Now() time.Duration {
	return c.waited + time.Duration(c.process.Steps()/stepsPerNanosecond)
}

// Pass lets d go by.
func (c *Clock) Pass(d time.Duration) { c.waited += max(0, d) }

// Read is Now for the program, which learns from it how long something took.
func (c *Clock) Read() time.Duration {
	const callCost = 25 * time.Nanosecond
	c.Pass(callCost)
	c.reads++
	return c.Now()
}

// Measured notes that the program has been given a duration.
func (c *Clock) Measured() { c.reads += 2 }

// Disclose says that the program's times were estimates, if it took any. It is for the end, where it splits no line.
func (c *Clock) Disclose() {
	if c.reads < 2 {
		return
	}
	if c.OnCard {
		c.process.Notice("In the times that this program measured, each kernel's is the card's own; those of copies and of host code are rough estimates.")
	} else {
		c.process.Notice("The times that this program measured are rough estimates for the simulated device and a typical host, not measurements.")
	}
}
