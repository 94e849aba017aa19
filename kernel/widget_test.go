package kernel

import (
	"strings"
	"testing"
)

// The places of the comm_open messages of a widget with one control.
const controlPart, boxPart, parts = 2, 4, 5

func TestSliderRedrawsItsPictureInPlace(t *testing.T) {
	n := open(t)
	e := n.run(`display.Slider("n", 1, 9, 1, func(n int) display.Output {
	switch n {
	case 3: fmt.Println("a < b")
	case 4: panic("four")
	}
	return display.HTML(fmt.Sprint("<b>", n*n, "</b>"))
})`)
	n.want(e, strings.Repeat("comm_open:|", parts)+"display_data:A slider from 1 to 9, starting at n = 1. Controls need a running notebook with jupyterlab_widgets.|display_data:1\nDrawn for n = 1\n")
	comm, picture := e.outputs[controlPart].Comm, e.outputs[parts+1].Transient.ID
	n.wantIn(string(e.outputs[parts].Data.Widget), e.outputs[boxPart].Comm)
	send := func(data object) exchange { return n.request("comm_msg", object{"comm_id": comm, "data": data}, nil) }
	move := func(value int) message {
		e := send(object{"method": "update", "state": object{"value": value}})
		if len(e.outputs) < 2 || e.outputs[1].Transient.ID != picture {
			t.Fatalf("moving to %d gave %s", value, e)
		}
		return e.outputs[1]
	}
	n.wantIn(move(3).Data.HTML, ">a &lt; b</pre>", "<b>9</b>")
	n.wantIn(move(4).Data.Text, "four")
	n.wantIn(move(1000).Data.HTML, "<b>81</b>", "Drawn for n = 9")
	n.want(send(object{"method": "update", "state": object{"value": "junk"}}), "")
	n.wantIn(send(object{"method": "request_state"}).outputs[0].Raw, `"value":9`, `"max":9`, "IntSliderModel")

	n.run(killWorker)
	n.wantIn(move(2).Data.Text, "Run its cell again")
}

func TestDropDownRedrawsAndOldWidgetsAreClosed(t *testing.T) {
	n := open(t)
	const choice = `display.Choice("c", []string{"x", "y"}, func(s string) display.Output { return display.Markdown(s) })`
	opened := n.run(choice).outputs[controlPart]
	n.wantIn(opened.Raw, `"_options_labels":["x","y"]`, `"index":0`)
	pick := object{"comm_id": opened.Comm, "data": object{"method": "update", "state": object{"index": 1}}}
	n.want(n.request("comm_msg", pick, nil), "comm_msg:|update_display_data:y\nDrawn for c = y")
	if closed := strings.Count(n.run("for range 100 { "+strings.Replace(choice, `"c"`, `"d"`, 1)+" }").String(), "comm_close"); closed != parts {
		t.Errorf("%d comms were closed, want those of one widget", closed)
	}
	n.want(n.request("comm_msg", pick, nil), "")
}

// controls returns the comms of the sliders and drop-downs that an exchange opens.
func (e exchange) controls() (comms []string) {
	for _, m := range e.outputs {
		if strings.Contains(m.Raw, "IntSliderModel") || strings.Contains(m.Raw, "DropdownModel") {
			comms = append(comms, m.Comm)
		}
	}
	return comms
}

// picture returns the text of an exchange's last output.
func (e exchange) picture() string { return e.outputs[len(e.outputs)-1].Data.Text }

func (n notebook) set(comm, field string, value int) exchange {
	return n.request("comm_msg", object{"comm_id": comm, "data": object{"method": "update", "state": object{field: value}}}, nil)
}

func TestSeveralControlsDriveOnePicture(t *testing.T) {
	n := open(t)
	e := n.run(`draws := 0
display.Slider("grid", 1, 8, 1, func(grid int) display.Output {
	return display.Choice("unit", []string{"x", "y"}, func(unit string) display.Output {
		return display.Slider("block", 2, 12/grid*2, 2, func(block int) display.Output {
			draws++
			return display.Markdown(fmt.Sprint(grid*block, unit, draws))
		})
	})
})`)
	comms := e.controls()
	if len(comms) != 3 {
		t.Fatalf("the cell gave %s", e)
	}
	n.wantIn(e.picture(), "2x1", "Drawn for grid = 1, unit = x, block = 2")
	n.want(n.set(comms[2], "value", 20), "comm_msg:|update_display_data:20x2\nDrawn for grid = 1, unit = x, block = 20")
	n.want(n.set(comms[1], "index", 1), "comm_msg:|update_display_data:20y3\nDrawn for grid = 1, unit = y, block = 20")
	e = n.set(comms[0], "value", 3) // which narrows the last
	n.wantIn(e.picture(), "24y4", "grid = 3, unit = y, block = 8")
	n.wantIn(n.set(e.controls()[0], "value", 4).picture(), "12y5")
	n.want(n.set(comms[2], "value", 6), "")
}

func TestIllegalFirstValueStillGivesTheControl(t *testing.T) {
	n := open(t)
	for draw, want := range map[string]string{
		`gpu.Launch(1, n, func(t gpu.Thread) {})`: "launch refused",
		`_ = 7 / n`: "divide by zero",
	} {
		for _, after := range []string{"", "\nfmt.Println(`on`)"} { // as the cell's value, and as a statement
			e := n.run(`display.Slider("n", 0, 8, 1, func(n int) display.Output { ` + draw + `; return display.Markdown("fine") })` + after)
			if len(e.controls()) != 1 || strings.Contains(e.String(), "|error:") {
				t.Fatalf("%s gave %s", draw, e)
			}
			n.wantIn(e.String(), want, "n = 0")
			n.wantIn(n.set(e.controls()[0], "value", 1).picture(), "fine\nDrawn for n = 1")
		}
	}
}

func TestHintsArePartOfAControlsPicture(t *testing.T) {
	n := open(t)
	e := n.run(`out := make([]int32, 64)
display.Slider("blocks", 1, 2, 1, func(blocks int) display.Output {
	fmt.Println("with", blocks)
	gpu.Launch(blocks, 32, func(t gpu.Thread) { out[t.Global().X] = 1 })
	return display.Markdown("drawn")
})`)
	if n.wantIn(e.picture(), "with 1", "Unwritten", "drawn"); len(e.outputs) != parts+2 {
		t.Errorf("something stands outside the picture: %s", e)
	}
	if text := n.set(e.controls()[0], "value", 2).picture(); strings.Contains(text, "Unwritten") {
		t.Errorf("the hint outlives its launch: %s", text)
	}
	n.wantIn(n.set(e.controls()[0], "value", 1).picture(), "Unwritten")
}

func TestStoppedFirstPictureKeepsWhatItPrinted(t *testing.T) {
	n := open(t)
	e := n.run(`display.Slider("n", 0, 8, 1, func(int) display.Output { fmt.Println("so far"); os.Exit(3); return display.Output{} })`)
	n.wantIn(e.String(), "so far", "exit status 3")
	n.want(n.run(`fmt.Print("next")`), "stream:next")
}

func TestLaunchAsACellsValueShowsItsHintOnce(t *testing.T) {
	n := open(t)
	for _, cell := range []string{"out := make([]int32, 64)\nrun := gpu.Launch(1, 32, func(t gpu.Thread) { out[t.Global().X] = 1 })\nrun", "run"} {
		if shown := n.run(cell).String(); strings.Count(shown, "(Unwritten)") != 1 || !strings.Contains(shown, "1 finding") {
			t.Errorf("the cell shows %s", shown)
		}
	}
}
