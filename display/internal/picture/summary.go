package picture

import (
	"fmt"
	"time"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/cell/output"
	"warpbook/internal/plural"
	"warpbook/internal/run/record"
)

// Summary draws a launch by itself: its shape, device, idle threads and findings.
func Summary(l *record.Launch) output.Content {
	if l.Refused {
		return refused(l, "Launch refused")
	}
	return page.Render(headline(l), explainAll(l, l.Findings))
}

// Headline is [Summary] for a launch whose findings stand above it.
func Headline(l *record.Launch) output.Content { return page.Render(headline(l)) }

func headline(l *record.Launch) page.Group {
	parts := page.Group{title(l, "Launch"), summaryFacts(l)}
	if !l.Checked {
		parts = append(parts, page.Note("Not checked, so there may be mistakes that are not shown. "+l.WhyUnchecked))
	}
	return parts
}

// Launch draws what a student would ask about first: who wrote the first few outputs, what
// the lanes of the first block did, and what the accesses cost.
func Launch(l *record.Launch) (pictures []output.Content) {
	const mostOutputs = 2
	if l.Refused || !l.Checked {
		return []output.Content{Summary(l)}
	}
	for _, a := range l.Arrays {
		if a.Output && a.Len > 0 && a.Memory.Owners != nil && len(pictures) < mostOutputs {
			pictures = append(pictures, Owners(l, a, record.Dim{}, nil))
		}
	}
	if pictures = append(pictures, Warps(l, 0)); len(l.Sites) > 0 {
		pictures = append(pictures, Memory(l))
	}
	return pictures
}

func summaryFacts(l *record.Launch) page.Facts {
	facts := page.Facts{countFact(l.Threads, "thread")}
	if idleKnown(l) {
		facts = append(facts, page.Fact{Value: fmt.Sprint(l.Idle), Label: "idle"})
	}
	occupancy := page.Fact{Value: percent(l.Occupancy.Ratio), Label: "occupancy"}
	if l.RegistersAssumed {
		occupancy.Label += " at " + plural.Count(l.Registers, "register") + " (assumed)"
	}
	facts = append(facts, occupancy)
	if l.OnCard && l.Elapsed > 0 {
		facts = append(facts, page.Fact{Value: duration(l.Elapsed), Label: "on the card"})
	}
	switch {
	case len(l.Findings) > 0:
		findings := countFact(len(l.Findings), "finding")
		findings.Alert = l.Findings[0].Kind.Level() > record.Hint
		facts = append(facts, findings)
	case l.Checked:
		facts = append(facts, page.Fact{Value: "no", Label: "findings"})
	}
	return facts
}

// idleKnown tells a count of zero from no count.
func idleKnown(l *record.Launch) bool { return l.Checked || l.Idle > 0 }

// refused stands in for any picture of a launch that did not run.
func refused(l *record.Launch, heading string) output.Content {
	return page.Render(title(l, heading), page.Text("The launch was refused, so no thread ran."), explainAll(l, l.Findings))
}

func duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return decimal(d.Seconds()*1e6, 1) + " µs"
	case d < time.Second:
		return decimal(d.Seconds()*1e3, 2) + " ms"
	}
	return decimal(d.Seconds(), 2) + " s"
}
