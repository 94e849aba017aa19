package cfront

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// documented are the headers whose names an editor offers.
var documented = strings.Fields(`prelude.h cuda_runtime_api.h driver_types.h device_functions.h vector_types.h cuda_fp16.h
	math.h stdio.h stdlib.h string.h`)

// Declarations returns what the commonest headers declare, as they write it, by name. An
// enumerator or a type has no text.
func Declarations() map[string][]string { return declarations() }

var declarations = sync.OnceValue(func() map[string][]string {
	function := regexp.MustCompile(`(?:^|; +)((?:template *<[^>]*> *)?(?:[A-Za-z_][\w:]*[ *&]+)+(\w+)\([^;{]*\))`)
	other := regexp.MustCompile(`\b(cuda[A-Z]\w+|atomic[A-Z]\w+|__[a-z]\w+_sync)\b`)
	all := map[string][]string{}
	for _, name := range documented {
		text, _ := fs.ReadFile(headers, name) // they are embedded
		for _, word := range other.FindAllString(string(text), -1) {
			all[word] = slices.Clip(all[word])
		}
		for line := range strings.Lines(string(text)) {
			if line[0] == ' ' || line[0] == '\t' || line[0] == '#' {
				continue
			}
			for _, match := range function.FindAllStringSubmatch(line, -1) {
				all[match[2]] = append(all[match[2]], match[1])
			}
		}
	}
	return all
})
