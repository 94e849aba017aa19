package display_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"
	"testing"

	"warpbook/display"
	"warpbook/gpu"
	"warpbook/internal/cell/output"
)

func TestImageKeepsItsPixelsAtAnySize(t *testing.T) {
	for side, want := range map[int]int{4: 256, 300: 300, 2000: 1000} {
		img := image.NewGray(image.Rect(10, 10, 10+side, 14))
		for i := range img.Pix {
			img.Pix[i] = uint8(i % side * 2 / side * 200) // the right half is light
		}
		o := display.Image(img)
		says(t, o, strconv.Itoa(side)+"×4 pixels")
		shown, err := png.Decode(bytes.NewReader(output.Of(o).PNG))
		if err != nil {
			t.Fatal(err)
		}
		grey := func(x int) uint8 { return color.GrayModel.Convert(shown.At(x, 0)).(color.Gray).Y }
		if shown.Bounds().Dx() != want || grey(want/2-1) != 0 || grey(want/2) != 200 {
			t.Errorf("%d wide: shown %d wide, with %d and %d in the middle", side, shown.Bounds().Dx(), grey(want/2-1), grey(want/2))
		}
	}
}

func TestHeatmapWritesOutSmallValuesExactly(t *testing.T) {
	type level uint8
	says(t, display.Heatmap([]float32{0.1, 2, -3, float32(math.NaN()), 5}, 2), "3 rows of 2 values", "-3 lowest, at row 1, column 0", "1 NaN or infinite", "0 0.1 2")
	says(t, display.Heatmap([]int64{math.MaxInt64, 0}, 2), "9223372036854775807 highest")
	says(t, display.Heatmap([]level{7, 7}, 1), "7 lowest")
	says(t, display.Heatmap([]bool{true, false}, 2), "true highest")
	says(t, display.Heatmap([]float64{math.Inf(1)}, 1), "1 NaN or infinite")
	says(t, display.Heatmap(gpu.ToDevice([]float64{-math.MaxFloat64, math.MaxFloat64}), 2), "highest, at row 0, column 1")
}

func TestHeatmapOfManyValuesSaysWhatItLeftOut(t *testing.T) {
	values := make([]float32, 1000*100+1)
	values[4321] = 9
	says(t, display.Heatmap(values, 1000), "101 rows of 1000", "9 highest, at row 4, column 321", "mean of several", "left out")
	says(t, display.Heatmap(gpu.Alloc[float32](400), 20), "400 NaN")
}

func TestAuthorsTextHasAPlainForm(t *testing.T) {
	const source = "<style>b{}</style><p>1 &lt; <b>2</b></p>a < b"
	if c := output.Of(display.HTML(source)); c.HTML != source || c.Text != "1 < 2\na < b" {
		t.Errorf("got %+v", c)
	}
	if c := output.Of(display.Markdown("# x")); c.Markdown != "# x" || c.Text != "# x" {
		t.Errorf("got %+v", c)
	}
}

func TestControlsStartAtTheirFirstValueAndRedraw(t *testing.T) {
	slider := display.Slider("n", 32, 128, 32, func(n int) display.Output { return display.Markdown(strconv.Itoa(n)) })
	if w := output.Of(slider).Widget; slider.String() != "32" || w.Max != 128 || w.Step != 32 || w.Draw(96).Text != "96" {
		t.Errorf("got %+v", slider)
	}
	options := []string{"a", "b"}
	choice := display.Choice("which", options, display.Markdown)
	options[1] = "changed since"
	if choice.String() != "a" || output.Of(choice).Widget.Draw(1).Text != "b" {
		t.Errorf("got %+v", choice)
	}
}

func TestUpdateNamesItsPlace(t *testing.T) {
	if c := output.Of(display.Update("heat", display.Markdown("x"))); c.Slot != "heat" || c.Text != "x" {
		t.Errorf("got %+v", c)
	}
	if !output.Of(display.Clear()).Clear {
		t.Error("Clear does not clear")
	}
}

func TestBadResultsAndControlsFailTheCell(t *testing.T) {
	blank := func(int) display.Output { return display.Output{} }
	freed := gpu.Alloc[int32](4)
	freed.Free()
	fails(t, "is nil", func() { display.Image(nil) })
	fails(t, "is nil", func() { display.Image((*image.RGBA)(nil)) })
	fails(t, "no pixels", func() { display.Image(&image.Gray{}) })
	fails(t, "Pix and Stride", func() { display.Image(&image.Gray{Pix: make([]uint8, 15), Stride: 4, Rect: image.Rect(0, 0, 4, 4)}) })
	fails(t, "not <nil>", func() { display.Heatmap(nil, 1) })
	fails(t, "no values", func() { display.Heatmap([]int{}, 1) })
	fails(t, "the width is 0", func() { display.Heatmap([]int{1}, 0) })
	fails(t, "the elements are []int", func() { display.Heatmap([][]int{{1}}, 1) })
	fails(t, "was freed", func() { display.Heatmap(freed, 2) })
	fails(t, "lo (2) is above hi (1)", func() { display.Slider("", 2, 1, 1, blank) })
	fails(t, "the step is 0", func() { display.Slider("", 1, 2, 0, blank) })
	fails(t, "draw is nil", func() { display.Slider("", 1, 2, 1, nil) })
	fails(t, "no options", func() { display.Choice("", nil, display.Markdown) })
	fails(t, "the name is empty", func() { display.Update("", display.Output{}) })
}
