package picture

import (
	"fmt"
	"image"
	"image/color"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/cell/output"
)

const (
	maxImageSide   = 1024 // a notebook shows no more
	leastImageSide = 256
)

// Image draws an image that is not empty. A small one is enlarged and a large one
// reduced, by a whole factor.
func Image(img image.Image) output.Content {
	size := img.Bounds().Size()
	text := fmt.Sprintf("An image of %d×%d pixels", size.X, size.Y)
	switch side := max(size.X, size.Y); {
	case side > maxImageSide:
		factor := ceilDiv(side, maxImageSide)
		img, text = reduce(img, factor), fmt.Sprintf("%s, shown at 1/%d of its size", text, factor)
	case 2*side <= leastImageSide:
		factor := leastImageSide / side
		img, text = enlarge(img, factor), fmt.Sprintf("%s, shown at %d times its size", text, factor)
	}
	encoded := encodePNG(img)
	content := page.Render(page.Image{Type: "image/png", Data: encoded, Alt: text}, page.Note(text))
	content.PNG = encoded // for exports that take no HTML
	return content
}

func enlarge(img image.Image, factor int) image.Image {
	b := img.Bounds()
	out := image.NewNRGBA(image.Rect(0, 0, b.Dx()*factor, b.Dy()*factor))
	for y := range b.Dy() {
		for x := range b.Dx() {
			c := img.At(b.Min.X+x, b.Min.Y+y)
			for k := range factor * factor {
				out.Set(x*factor+k%factor, y*factor+k/factor, c)
			}
		}
	}
	return out
}

// reduce averages each square of pixels, or up to nine spread over it.
func reduce(img image.Image, factor int) image.Image {
	b := img.Bounds()
	out := image.NewRGBA(image.Rect(0, 0, ceilDiv(b.Dx(), factor), ceilDiv(b.Dy(), factor)))
	step := ceilDiv(factor, 3)
	for y := range out.Rect.Dy() {
		for x := range out.Rect.Dx() {
			var red, green, blue, alpha, n uint32
			for sy := b.Min.Y + y*factor; sy < min(b.Max.Y, b.Min.Y+(y+1)*factor); sy += step {
				for sx := b.Min.X + x*factor; sx < min(b.Max.X, b.Min.X+(x+1)*factor); sx += step {
					r, g, bl, a := img.At(sx, sy).RGBA()
					red, green, blue, alpha, n = red+r, green+g, blue+bl, alpha+a, n+1
				}
			}
			out.SetRGBA(x, y, color.RGBA{uint8(red / n >> 8), uint8(green / n >> 8), uint8(blue / n >> 8), uint8(alpha / n >> 8)})
		}
	}
	return out
}
