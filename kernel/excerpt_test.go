package kernel

import (
	"fmt"
	"strings"
	"testing"
)

// settled is the outputs with each note as it stands in the end, and without advice.
func settled(e exchange) string {
	var kept exchange
	shown := map[string]int{}
	for _, m := range e.outputs {
		m.Data.Text, _, _ = strings.Cut(m.Data.Text, " A page cannot")
		if at, known := shown[m.Transient.ID]; known && m.Type == "update_display_data" {
			kept.outputs[at].Data = m.Data
			continue
		}
		shown[m.Transient.ID], kept.outputs = len(kept.outputs), append(kept.outputs, m)
	}
	return kept.String()
}

func numbers(format string, from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestLongOutputKeepsItsStartAndItsEnd(t *testing.T) {
	t.Setenv("WARPBOOK_MAX_LINES", "50")
	n := open(t)
	for code, want := range map[string]string{
		"for i := range 1000 { fmt.Println(i) }\n7":                                 "stream:" + numbers("%d\n", 0, 50) + "|display_data:… Left out here: 750 lines (2950 bytes).|stream:" + numbers("%d\n", 800, 1000) + "|execute_result:7",
		`fmt.Print(strings.Repeat("€", 10_000))`:                                    "stream:" + strings.Repeat("€", 1666) + "|display_data:… Left out here: 0 lines (5004 bytes).|stream:" + strings.Repeat("€", 6666),
		"for i := range 30 { display.Markdown(fmt.Sprint(i)) }":                     numbers("display_data:%d|", 0, 2) + "display_data:… Left out here: 20 outputs." + numbers("|display_data:%d", 22, 30),
		"for i := range 300 { fmt.Println(i) }\ndisplay.Clear()\nfmt.Print(1)":      "stream:" + numbers("%d\n", 0, 50) + "|clear_output:|stream:1",
		"for i := range 9 { display.Update(`s`, display.Markdown(fmt.Sprint(i))) }": "display_data:8",
		"for i := range 250 { fmt.Println(i) }":                                     "stream:" + numbers("%d\n", 0, 250),
	} {
		if got := settled(n.run(code)); got != want {
			t.Errorf("%s\n got %q\nwant %q", code, got, want)
		}
	}
}

func TestAnEndlessPrintShowsItsLatestLineAndEndsAtAnInterrupt(t *testing.T) {
	t.Setenv("WARPBOOK_MAX_LINES", "50")
	n := open(t)
	e := n.request("execute_request", object{"code": "for i := 0; ; i++ { fmt.Println(`line`, i) }"}, func(m message) {
		if m.Type == "display_data" && strings.Contains(m.Data.Text, "The latest line: line ") {
			n.request("interrupt_request", nil, nil)
		}
	})
	var dropped, last int
	_, note, _ := strings.Cut(settled(e), "Left out here: ")
	_, _ = fmt.Sscan(note, &dropped)
	_, _ = fmt.Sscan(note[strings.LastIndex(note[:strings.Index(note, "|error:")], "line ")+len("line "):], &last)
	if dropped == 0 || 50+dropped+tailLines != last+1 {
		t.Errorf("%d lines are said to be left out, and the last is %d", dropped, last)
	}
}

func TestAPromptAfterLongOutputIsShown(t *testing.T) {
	t.Setenv("WARPBOOK_MAX_LINES", "50")
	n, arrived := open(t), 0
	n.request("execute_request", object{"code": "for i := range 999 { fmt.Println(i) }\nfmt.Print(`name? `)\nfmt.Scan(new(string))"}, func(m message) {
		if m.Type == "input_request" || strings.Contains(m.Text, "name? ") {
			if arrived++; arrived == 2 {
				_ = n.client.Answer("Ada")
			}
		}
	})
}

func TestACellCanRaiseTheCap(t *testing.T) {
	const code = "for i := range 6000 { fmt.Println(i) }"
	n, all := open(t), "stream:"+numbers("%d\n", 0, 6000)
	n.want(n.run(code), all)
	n.run(`os.Setenv("WARPBOOK_MAX_LINES", "100")`)
	n.wantIn(n.run(code).String(), `os.Setenv("WARPBOOK_MAX_LINES", "1000")`)
	n.run(`os.Setenv("WARPBOOK_MAX_LINES", "6000")`)
	n.want(n.run(code), all)
	n.wantIn(n.run(`os.Setenv("WARPBOOK_MAX_LINES", "lots")`).String(), `"lots" is ignored`)
}

func TestAFastAnimationSkipsFramesButNotItsLast(t *testing.T) {
	t.Setenv("WARPBOOK_MAX_LINES", "5000")
	n := open(t)
	for code, want := range map[string]string{
		"display.Clear(); fmt.Print(i); display.Markdown(`drawn`)":                                      "clear_output:|stream:2999|display_data:drawn",
		"display.Update(`s`, display.Markdown(fmt.Sprint(i)))":                                          "update_display_data:2999",
		"display.Clear(); for j := range 2 { display.Update(`t`, display.Markdown(fmt.Sprint(i, j))) }": "update_display_data:2999 1",
	} {
		e := n.run("for i := range 3000 { " + code + " }")
		if text := e.String(); !strings.HasSuffix(text, want) || len(e.outputs) >= 3000 {
			t.Errorf("%s: %d messages end in %q", code, len(e.outputs), text[max(0, len(text)-100):])
		}
	}
}
