package memlimit

import "testing"

func TestSizesAreReadAsJupyterHubWritesThem(t *testing.T) {
	for text, want := range map[string]int64{
		"1073741824": 1 << 30, "1073741824.0": 1 << 30, "512M": 512 << 20, "1.5G": 3 << 29, " 2 GiB ": 2 << 30, "4gb": 4 << 30, "64Ki": 64 << 10,
		"": -1, "G": -1, "lots": -1, "-1G": -1, "1KM": -1, "1X": -1, "NaN": -1, "1e30": -1, "1,5G": -1,
	} {
		if got, ok := parseSize(text); ok != (want >= 0) || ok && got != want {
			t.Errorf("parseSize(%q) = %d, %v; want %d", text, got, ok, want)
		}
	}
}
