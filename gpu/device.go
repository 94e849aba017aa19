package gpu

import (
	"errors"
	"fmt"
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

// The simulated devices. They compute the same results, and differ in their limits and occupancy.
var (
	T4      = &Device{spec: device.T4}
	A100    = &Device{spec: device.A100}
	RTX3080 = &Device{spec: device.RTX3080}
	RTX4090 = &Device{spec: device.RTX4090}
	H100    = &Device{spec: device.H100}
	RTX5080 = &Device{spec: device.RTX5080}
)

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
	for _, d := range []*Device{A100, RTX3080, RTX4090, H100, RTX5080} {
		if strings.EqualFold(key, separators.Replace(d.spec.Name)) {
			return d, nil
		}
	}
	return nil, fmt.Errorf("WARPBOOK_DEVICE=%s names no device; use cuda, sim, t4, a100, rtx3080, rtx4090, h100 or rtx5080", name)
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
