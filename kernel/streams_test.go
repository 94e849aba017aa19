package kernel

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func FuzzStreamStopsAtEachMarker(f *testing.F) {
	const marker = "\x00MARK"
	f.Add("é😀" + marker + marker + "\x00MA\x00" + marker + "\x00M")
	f.Fuzz(func(t *testing.T, text string) {
		for _, pipe := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got := ""
			s := follow(pipe, []byte(marker), func(piece []byte) {
				if utf8.ValidString(text) && !utf8.Valid(piece) {
					t.Errorf("%q is not whole characters", piece)
				}
				got += string(piece)
			})
			for range strings.Count(text, marker) {
				s.awaitMarker()
				got += "<event>"
				s.resume()
			}
			<-s.ended
			if want := strings.ReplaceAll(text, marker, "<event>"); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}
