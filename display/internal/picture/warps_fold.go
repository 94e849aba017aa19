package picture

import (
	"html"
	"slices"

	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// foldedStep is a step or, if times is set, that many exact repeats of a round.
type foldedStep struct {
	record.Step
	round []record.Step
	times int
	rows  int // that the round takes, just above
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
			rows, steps = appendStep(rows, steps[0]), steps[1:]
			continue
		}
		round := fold(steps[:period])
		rows = append(append(rows, round...), foldedStep{steps[0], steps[:period], times, len(round)})
		steps = steps[period*(times+1):]
	}
	return rows
}

// appendStep adds a row. The record's own fold of a loop takes in the test and the exact
// repeats just before it, so that the loop has one count of further rounds.
func appendStep(rows []foldedStep, step record.Step) []foldedStep {
	isTest := func(s record.Step) bool { return s.Tests && s.Site == step.Site && s.Active == step.Active }
	for n := len(rows); n > 0 && step.Kind == record.Repeated; n = len(rows) {
		last := rows[n-1]
		ofLoop := slices.DeleteFunc(slices.Clone(last.round), func(s record.Step) bool { return s.Site != step.Site })
		switch {
		case last.times == 0 && isTest(last.Step):
		case len(ofLoop) == 1 && isTest(ofLoop[0]): // each repeat is one round
			step.Count += last.times
		default:
			return append(rows, foldedStep{Step: step})
		}
		rows = rows[:n-1]
	}
	return append(rows, foldedStep{Step: step})
}

// The room for all of a block's timelines, and about what a row and a cell take of it, in bytes.
const sheetBytes, rowBytes, cellBytes = 130_000, 560, 130

func (f foldedStep) size(w *record.Warp) int {
	size := rowBytes + 3*len(html.EscapeString(clip(f.Line.Text, maxQuoted))) // in the table, and twice in plain text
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
