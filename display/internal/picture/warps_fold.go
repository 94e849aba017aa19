package picture

import (
	"slices"
	"strings"

	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// foldedStep is a step or, if times is set, that many exact repeats of a round.
type foldedStep struct {
	record.Step
	round []record.Step
	times int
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
		rows = append(append(rows, fold(steps[:period])...), foldedStep{steps[0], steps[:period], times})
		steps = steps[period*(times+1):]
	}
	return rows
}

// appendStep adds a row. The record's own fold of a loop takes in the test and the exact
// repeats just before it, so that the loop has one count of further rounds.
func appendStep(rows []foldedStep, step record.Step) []foldedStep {
	isTest := func(s record.Step) bool {
		return s.Kind == record.Ran && s.Line == step.Line && s.Active == step.Active
	}
	for n := len(rows); n > 0; n = len(rows) {
		last := rows[n-1]
		switch {
		case last.times == 0 && isTest(last.Step) && (step.Kind == record.Repeated || opensBlock(step)):
		case step.Kind == record.Repeated && len(last.round) > 1 && slices.ContainsFunc(last.round, isTest):
			step.Count += last.times
		default:
			return append(rows, foldedStep{Step: step})
		}
		rows = rows[:n-1]
	}
	return append(rows, foldedStep{Step: step})
}

// opensBlock reports whether a step is a header such as a loop's, whose set-up and first
// test are two steps that look the same.
func opensBlock(step record.Step) bool {
	return strings.HasSuffix(strings.TrimSpace(step.Line.Text), "{")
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
