package picture

import (
	"slices"

	"warpbook/internal/device"
	"warpbook/internal/record"
)

// foldedStep is a step or, if times is set, that many exact repeats of the round that began with it.
type foldedStep struct {
	record.Step
	times int
}

// opensFold reports whether a row is only the test of the loop that the next row folds.
func opensFold(row, next foldedStep) bool {
	return row.times+next.times == 0 && row.Kind == record.Ran && next.Kind == record.Repeated && row.Line == next.Line && row.Active == next.Active
}

// fold replaces the rounds of a loop that are just like the one before. Rounds in which
// the lanes differ are what the picture is for, and stay.
func fold(steps []record.Step) []foldedStep {
	const longestPeriod, leastSaved = 128, 4
	var rows []foldedStep
	for len(steps) > 0 {
		period, times := 1, 0
		for p := 1; p <= min(longestPeriod, len(steps)/2) && times == 0; p++ {
			n := 0
			for (n+2)*p <= len(steps) && slices.Equal(steps[:p], steps[(n+1)*p:(n+2)*p]) {
				n++
			}
			if n*p >= leastSaved {
				period, times = p, n
			}
		}
		if times == 0 {
			rows, steps = append(rows, foldedStep{Step: steps[0]}), steps[1:]
			continue
		}
		rows = append(append(rows, fold(steps[:period])...), foldedStep{steps[0], times})
		steps = steps[period*(times+1):]
	}
	return rows
}

// The room for all of a block's timelines, and about what a row and a cell take of it, in bytes.
const sheetBytes, rowBytes, cellBytes = 130_000, 480, 130

func (f foldedStep) size(w *record.Warp) int {
	size := rowBytes
	for range runs(device.WarpSize, func(lane int) laneState { return stateOf(w, f.Step, lane) }) {
		size += cellBytes
	}
	return size
}

// shareRoom gives each timeline an equal share, and what the short ones leave to the long ones.
func shareRoom(groups []warpGroup) []int {
	room, order := make([]int, len(groups)), make([]int, len(groups))
	for i, g := range groups {
		order[i] = i
		for _, row := range fold(g.Steps) {
			room[i] += row.size(g.Warp)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return room[a] - room[b] })
	left := sheetBytes
	for k, i := range order {
		room[i] = min(room[i], left/(len(order)-k))
		left -= room[i]
	}
	return room
}

// rowsToSkip returns the middle rows that do not fit in so many bytes.
func rowsToSkip(w *record.Warp, rows []foldedStep, room int) interval {
	skip := interval{0, len(rows)}
	for turn := 0; skip.len() > 0; turn++ {
		fromEnd := turn%3 == 2
		row := rows[skip.lo]
		if fromEnd {
			row = rows[skip.hi-1]
		}
		room -= row.size(w)
		switch {
		case room < 0:
			return skip
		case fromEnd:
			skip.hi--
		default:
			skip.lo++
		}
	}
	return skip
}
