package display

import (
	"image"
	"reflect"
	"strconv"

	"warpbook/display/internal/picture"
	"warpbook/internal/cell/buffers"
	"warpbook/internal/run/buffer"
)

// Image shows an image. One over 1024 pixels a side is reduced, and a tiny one enlarged.
// To show a kernel's []uint8 of grey levels:
//
//	display.Image(&image.Gray{Pix: pixels, Stride: width, Rect: image.Rect(0, 0, width, height)})
func Image(img image.Image) Output {
	if v := reflect.ValueOf(img); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		fail("Image", "the image is nil")
	}
	bounds := img.Bounds()
	if bounds.Empty() {
		fail("Image", "the image has no pixels: its bounds are %v", bounds)
	}
	if !hasPixel(img, bounds.Max.X-1, bounds.Max.Y-1) {
		fail("Image", "the image's last pixel cannot be read; check that Pix and Stride are enough for its %d×%d pixels", bounds.Dx(), bounds.Dy())
	}
	return show(picture.Image(img))
}

// hasPixel guards against the commonest mistake with an image put together by hand. It
// leaves other panics alone, as At may be the cell's own code.
func hasPixel(img image.Image, x, y int) bool {
	switch m := img.(type) {
	case *image.Gray:
		return m.PixOffset(x, y) < len(m.Pix)
	case *image.RGBA:
		return m.PixOffset(x, y)+3 < len(m.Pix)
	case *image.NRGBA:
		return m.PixOffset(x, y)+3 < len(m.Pix)
	}
	return true
}

// Heatmap shows numbers as colours, from dark for the lowest to light for the highest,
// in rows of the given width. Values is a slice or gpu.Buffer of any number type, or of
// bool. Up to 16 rows of 16 are written out too; NaN and infinities are red and counted.
func Heatmap(values any, width int) Output {
	v := reflect.ValueOf(values)
	if holder, ok := values.(buffer.Holder); ok && buffer.Of(holder) != nil {
		var err error
		if v, err = buffers.Contents(buffer.Of(holder)); err != nil {
			fail("Heatmap", "%v", err)
		}
	}
	switch {
	case v.Kind() != reflect.Slice && v.Kind() != reflect.Array:
		fail("Heatmap", "want a slice or gpu.Buffer of numbers, not %T", values)
	case v.Len() == 0:
		fail("Heatmap", "there are no values")
	case width < 1 || width > v.Len():
		fail("Heatmap", "the width is %d, but a row of these %d values must have from 1 to %[2]d", width, v.Len())
	}
	numbers := picture.Values{Len: v.Len(), Width: width}
	switch first := v.Index(0); {
	case first.CanInt():
		numbers.At = func(i int) float64 { return float64(v.Index(i).Int()) }
		numbers.Format = func(i int) string { return strconv.FormatInt(v.Index(i).Int(), 10) }
	case first.CanUint():
		numbers.At = func(i int) float64 { return float64(v.Index(i).Uint()) }
		numbers.Format = func(i int) string { return strconv.FormatUint(v.Index(i).Uint(), 10) }
	case first.CanFloat():
		numbers.At = func(i int) float64 { return v.Index(i).Float() }
		numbers.Format = func(i int) string { return strconv.FormatFloat(v.Index(i).Float(), 'g', -1, first.Type().Bits()) }
	case first.Kind() == reflect.Bool:
		numbers.At = func(i int) float64 { return truth[v.Index(i).Bool()] }
		numbers.Format = func(i int) string { return strconv.FormatBool(v.Index(i).Bool()) }
	default:
		fail("Heatmap", "want one flat slice of numbers, row after row, but the elements are %s", first.Type())
	}
	return show(picture.Heatmap(numbers))
}

var truth = map[bool]float64{true: 1}
