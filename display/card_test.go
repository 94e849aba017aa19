package display_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"warpbook/display"
	"warpbook/gpu"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// cardRun is what a card adds to the record of a launch.
type cardRun struct {
	Device     *device.Spec
	Registers  int
	Occupancy  device.Occupancy
	Owners     []record.Claim
	Placements []record.Placement
	Timings    []time.Duration
}

// cardRuns sweeps mark on the card, and with -update saves that. Without a card it reads what was saved.
func cardRuns(t *testing.T, shapes []gpu.Config, n int) (runs []cardRun) {
	const path = "testdata/card.json"
	card, noCard := gpu.Card()
	if noCard != nil {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Skipf("%v, and there is no recording; make one on a card with -update", noCard)
		} else if err := json.Unmarshal(data, &runs); err != nil {
			t.Fatal(err)
		}
		return runs
	}
	for _, run := range gpu.Sweep(on(card, shapes), kernel(t, "mark"), ints(n)) {
		l, owners := record.Of(run), make([]record.Claim, n)
		l.Arrays[0].Memory.Owners.Read(0, owners)
		runs = append(runs, cardRun{l.Device, l.Registers, l.Occupancy, owners, l.Placements, l.Timings})
	}
	if data, _ := json.Marshal(runs); *update { // it holds only strings and numbers
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return runs
}

func on(d *gpu.Device, shapes []gpu.Config) []gpu.Config {
	for i := range shapes {
		shapes[i].Device = d
	}
	return shapes
}

func TestPicturesOfRunsOnACard(t *testing.T) {
	const n = 2000
	shapes, out := gpu.Shapes(n, 4, 256), ints(n)
	recorded := cardRuns(t, shapes, n)
	runs, medians := gpu.Sweep(on(gpu.H100, shapes), kernel(t, "mark"), out), []time.Duration{}
	for i, r := range recorded {
		l := record.Of(runs[i])
		l.Device, l.Registers, l.Occupancy, l.Placements, l.Timings = r.Device, r.Registers, r.Occupancy, r.Placements, r.Timings
		l.OnCard, l.RegistersAssumed, l.Arrays[0].Memory.Owners = true, false, record.NewOwners(func() []record.Claim { return r.Owners })
		medians = append(medians, r.Timings[len(r.Timings)/2])

		block, thread := 1337/l.Block.X, 1337%l.Block.X
		says(t, display.Owners(runs[i], out, 1337), r.Device.Name, "2000 of 2000", fmt.Sprintf("%d × %d + %d = 1337", block, l.Block.X, thread))
		says(t, display.SMs(runs[i]), "Recorded on the card")
		lacks(t, display.SMs(runs[i]), "A model:", "assumed")
	}
	says(t, display.Compare(runs...), "spread", fmt.Sprintf("Fastest: #%d", slices.Index(medians, slices.Min(medians))))
}
