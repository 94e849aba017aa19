package launch

import (
	"errors"
	"hash/maphash"
	"slices"

	"warpbook/gpu/internal/job"
)

// outputs is what the arrays that a job can change held before it ran.
type outputs []output

type output struct {
	*job.Allocation
	data    []byte
	defined []uint64
}

func saveOutputs(j *job.Job) (outputs, error) {
	var saved outputs
	for i := range j.Memory {
		o := output{Allocation: &j.Memory[i]}
		if !o.Use.Changes() {
			continue
		}
		data, err := o.Bytes()
		if err != nil {
			return nil, err
		}
		if o.data = slices.Clone(data); o.Buffer != nil {
			o.defined = slices.Clone(o.Buffer.Defined)
		}
		saved = append(saved, o)
	}
	return saved, nil
}

var digestSeed = maphash.MakeSeed()

// digestNow identifies what the arrays hold now. It is never 0.
func (saved outputs) digestNow() (uint64, error) {
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	for _, o := range saved {
		data, err := o.Bytes()
		if err != nil {
			return 0, err
		}
		_, _ = hash.Write(data) // it never fails
	}
	return hash.Sum64() | 1, nil
}

func (saved outputs) restore() (err error) {
	for _, o := range saved {
		data, failed := o.Bytes()
		if err = errors.Join(err, failed); failed != nil {
			continue
		}
		if copy(data, o.data); o.Buffer != nil {
			o.Buffer.ChangedOnHost()
			o.Buffer.Defined = o.defined
		}
	}
	return err
}
