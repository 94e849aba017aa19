package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"warpbook/gpu/internal/cuda"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/device"
)

// Device is an NVIDIA card, or a simulated one.
type Device struct {
	spec *device.Spec
	card *cuda.Card // nil if simulated
}

// The simulated devices. They compute the same results, and differ in their limits, occupancy and estimates.
var (
	T4      = &Device{spec: device.T4}
	A100    = &Device{spec: device.A100}
	RTX3080 = &Device{spec: device.RTX3080}
	RTX4090 = &Device{spec: device.RTX4090}
	H100    = &Device{spec: device.H100}
	H200    = &Device{spec: device.H200}
	RTX5080 = &Device{spec: device.RTX5080}
)

// Specs is what [Device.With] can change. A field that is zero stays as it was.
type Specs struct {
	Name                   string
	SMs, ClockMHz, L2Bytes int
	GBPerSecond            int // the peak bandwidth of its memory
}

// With returns a simulated device that is like d but for some figures:
//
//	half := gpu.T4.With(gpu.Specs{SMs: 20})
func (d *Device) With(s Specs) *Device {
	const mostSMs, most = 4096, 1 << 20
	if min(s.SMs, s.ClockMHz, s.L2Bytes, s.GBPerSecond) < 0 || s.SMs > mostSMs || max(s.ClockMHz, s.GBPerSecond, s.L2Bytes>>10) > most {
		host.Fail("DeviceError", "With(%+v): no figure can be negative, and the most are %d SMs, %d MHz, %[3]d GB/s and 1 GiB of L2 cache", s, mostSMs, most)
	}
	spec := *d.limits()
	spec.Name, spec.Simulated = cmp.Or(s.Name, "modified "+strings.TrimPrefix(spec.Name, "modified ")), true
	spec.SMs, spec.ClockMHz, spec.L2Bytes = cmp.Or(s.SMs, spec.SMs), cmp.Or(s.ClockMHz, spec.ClockMHz), cmp.Or(s.L2Bytes, spec.L2Bytes)
	if s.GBPerSecond != 0 {
		spec.MemoryMHz = max(1, int(math.Round(float64(spec.MemoryMHz)*float64(s.GBPerSecond)/spec.Bandwidth())))
	}
	spec.MemoryGiB = cmp.Or(spec.MemoryGiB, device.T4.MemoryGiB) // a card's is not among its figures
	return &Device{spec: &spec}
}

// Card returns the machine's NVIDIA card. The error says what is missing and how to get it.
func Card() (*Device, error) { return openCard() }

var openCard = sync.OnceValues(func() (*Device, error) {
	card, err := cuda.Open()
	if err != nil {
		return nil, err
	}
	return &Device{card.Spec(), card}, nil
})

var chosen atomic.Pointer[Device]

// Use makes d the device of later launches. Nil goes back to the default.
func Use(d *Device) {
	if d != nil {
		d.limits()
	}
	chosen.Store(d)
}

// Current returns the device of launches that name none: the one given to [Use], else
// the one that WARPBOOK_DEVICE names, else the card if there is one, else a simulated T4.
func Current() *Device {
	d, err := current()
	failOn("DeviceError", err)
	return d
}

func current() (*Device, error) {
	if d := chosen.Load(); d != nil {
		return d, nil
	}
	if name := os.Getenv("WARPBOOK_DEVICE"); name != "" {
		return namedDevice(name)
	}
	return defaultDevice(), nil
}

var defaultDevice = sync.OnceValue(func() *Device {
	card, err := Card()
	if err == nil {
		return card
	}
	if !errors.Is(err, cuda.ErrNoCard) {
		host.Current().Notice(fmt.Sprintf("This machine has an NVIDIA card, but it cannot be used: %v\nLaunches run on a simulated T4 instead.", err))
	}
	return T4
})

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

func namedDevice(name string) (*Device, error) {
	key := strings.ToLower(separators.Replace(name))
	switch key {
	case "sim", "t4":
		return T4, nil
	case "cuda":
		card, err := Card()
		if err != nil {
			return nil, fmt.Errorf("WARPBOOK_DEVICE=%s asks for a card: %w", name, err)
		}
		return card, nil
	}
	for _, d := range []*Device{A100, RTX3080, RTX4090, H100, H200, RTX5080} {
		if strings.EqualFold(key, separators.Replace(d.spec.Name)) {
			return d, nil
		}
	}
	return nil, fmt.Errorf("WARPBOOK_DEVICE=%s names no device; use cuda, sim, t4, a100, rtx3080, rtx4090, h100, h200 or rtx5080", name)
}

// Name returns the model, such as "T4".
func (d *Device) Name() string { return d.limits().Name }

// SMs returns the number of streaming multiprocessors.
func (d *Device) SMs() int { return d.limits().SMs }

// Simulated reports whether launches on d run on the simulator.
func (d *Device) Simulated() bool { return d.limits().Simulated }

// String returns "simulated T4", or a card's name.
func (d *Device) String() string { return d.limits().Label() }

// Occupancy is how much of one SM the blocks of a launch can fill.
type Occupancy struct {
	BlocksPerSM, WarpsPerSM int     // resident at once; 0 if the launch would be refused
	Ratio                   float64 // WarpsPerSM over the most that an SM holds
	LimitedBy               string  // "threads", "blocks", "registers" or "shared memory"
}

// Occupancy computes the occupancy of blocks with the given threads, registers per
// thread and bytes of shared memory per block.
func (d *Device) Occupancy(blockThreads, registers, sharedBytes int) Occupancy {
	if min(blockThreads, registers, sharedBytes) < 0 {
		host.Fail("DeviceError", "Occupancy(%d, %d, %d): threads, registers and shared bytes cannot be negative", blockThreads, registers, sharedBytes)
	}
	return Occupancy(d.limits().Occupancy(blockThreads, registers, sharedBytes))
}

var errNoDevice = errors.New("that is not a device; use one such as gpu.T4, or gpu.Card() if it gives no error")

func (d *Device) limits() *device.Spec {
	if d == nil || d.spec == nil {
		failOn("DeviceError", errNoDevice)
	}
	return d.spec
}
