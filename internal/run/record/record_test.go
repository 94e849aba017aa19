package record

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

func TestOwnersReadBackWhatWasPainted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, runLength := range []int{1, 3, 50, 1000} {
		claims := make([]Claim, 1000)
		for i := 0; i < len(claims); i += runLength {
			first, step := Claim(random.IntN(3)*5000), Claim(random.IntN(5)-2)
			for k := i; k < min(i+runLength, len(claims)); k++ {
				claims[k] = first + step*Claim(k-i)
			}
		}
		owners := NewOwners(func() []Claim { return slices.Clone(claims) })
		padded := append(slices.Clone(claims), make([]Claim, 200)...)
		for range 100 {
			first, got := random.IntN(1100), slices.Repeat([]Claim{7}, random.IntN(100))
			if owners.Read(first, got); !slices.Equal(got, padded[first:][:len(got)]) {
				t.Fatalf("runs of %d: from %d got %v", runLength, first, got)
			}
		}
		if compact := owners.dense == nil; compact != (runLength > 4) {
			t.Errorf("runs of %d are kept as ranges: %v", runLength, compact)
		}
	}
}

func TestOnlyPlainWritesBySeveralThreadsContest(t *testing.T) {
	var none Claim
	for name, c := range map[string]struct {
		claim     Claim
		owner     int
		contested bool
	}{
		"one thread twice":      {none.Write(3).Write(3), 3, false},
		"two threads":           {none.Write(5).Write(3), 3, true},
		"atomics":               {none.Update(5).Update(3), 5, false},
		"a write after atomics": {none.Update(5).Write(0), 0, false},
	} {
		if c.claim.Number() != c.owner || c.claim&Contested != 0 != c.contested {
			t.Errorf("%s: got %x", name, c.claim)
		}
	}
}

func TestFindTakesAnyViewOfAnArray(t *testing.T) {
	whole := make([]int32, 10)
	part := func(name string, lo, hi int) *Array {
		owners := NewOwners(func() []Claim { return []Claim{1, 2, 0} })
		return &Array{Name: name, Memory: &Memory{Host: unsafe.Pointer(&whole[lo]), Size: 4 * (hi - lo), Unit: 4, Owners: owners}, ElemSize: 4, Len: hi - lo}
	}
	l := &Launch{Arrays: []*Array{part("a", 2, 5), part("b", 7, 10)}}
	view, err := l.Find(whole[:6])
	if err != nil || view.Claim(3).Number() != 1 || view.Coverage() != (Coverage{Written: 2, Unwritten: 4}) {
		t.Errorf("a view that is larger than the array: %+v, %v", view, err)
	}
	if _, err := l.Find(whole); err == nil || !strings.Contains(err.Error(), "separate parts, a and b") {
		t.Errorf("a view of two arrays: %v", err)
	}
	if _, err := l.Find(whole[5:7]); err == nil || !strings.Contains(err.Error(), "it had a, b") {
		t.Errorf("a view between them: %v", err)
	}
}
