package ipynb

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `{
 "cells": [
  {
   "cell_type": "code",
   "execution_count": null,
   "id": "first",
   "metadata": {
    "nbgrader": {
     "points": 2.50,
     "big": 12345678901234567890
    }
   },
   "outputs": [],
   "source": [
    "x := 1 < 2\n",
    "\"é\""
   ],
   "unheard_of": true
  }
 ],
 "metadata": {
  "kernelspec": {
   "language": "go",
   "name": "warpbook"
  }
 },
 "nbformat": 4,
 "nbformat_minor": 5
}
`

func parse(t *testing.T, text string) *Notebook {
	t.Helper()
	notebook, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return notebook
}

func TestUnknownFieldsAreWrittenBackUnchanged(t *testing.T) {
	if got := string(parse(t, sample).Encode()); got != sample {
		t.Errorf("got\n%s", got)
	}
}

func TestReadsWhatEditorsSave(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	const cell = `"cells": [{"cell_type": "code", "source": "x := 1 < 2\n\"\u00e9\""}]`
	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(sample, "\n", "\r\n"),
		"byte-order mark":   "\ufeff" + sample,
		"UTF-16":            utf16,
		"the bare minimum":  "{" + cell + "}",
		"Colab":             "{" + cell + `, "nbformat": 4, "nbformat_minor": 0, "metadata": {"kernelspec": {"name": "warpbook"}, "language_info": {"name": "python"}}}`,
		"another Go kernel": "{" + cell + `, "metadata": {"kernelspec": {"name": "gonb", "language": "Go"}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := parse(t, text).Cells[0].Source; got != "x := 1 < 2\n\"é\"" {
				t.Errorf("the source is %q", got)
			}
		})
	}
}

func TestBrokenFileNamesTheCause(t *testing.T) {
	for want, text := range map[string]string{
		"empty":                       " \n",
		"cut short":                   sample[:200],
		"line 4 is not valid JSON":    strings.Replace(sample, `"code",`, `code,`, 1),
		"merge conflict":              strings.Replace(sample, " ],\n", " ],\n<<<<<<< HEAD\n", 1),
		"web page":                    "<!DOCTYPE html>",
		"Git LFS":                     "version https://git-lfs.github.com/spec/v1\n",
		"archive":                     "PK\x03\x04",
		"starts with {":               "package main",
		"line 16 is not UTF-8":        strings.Replace(sample, "é", "\xe9", 1),
		"no list of cells":            `{"name": "x"}`,
		"JSON array":                  `[]`,
		"format 3":                    `{"nbformat": 3, "worksheets": []}`,
		`cell 1: "source" cannot be`:  `{"cells": [{"cell_type": "code", "source": 5}]}`,
		"cell 1: it has no source":    `{"cells": [{"cell_type": "code"}]}`,
		`cell 1: its cell_type is ""`: `{"cells": [null]}`,
		"in python, not Go":           `{"cells": [], "metadata": {"kernelspec": {"name": "python3", "language": "python"}}}`,
		"in ir, not Go":               `{"cells": [], "metadata": {"kernelspec": {"name": "ir"}}}`,
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCellsGetIDsOnlyWhereTheFormatHasThem(t *testing.T) {
	const cells = `"cells": [{"cell_type": "raw", "source": "", "id": "a"}, {"cell_type": "raw", "source": "", "id": "a"}, {"cell_type": "raw", "source": ""}]`
	again := parse(t, string(parse(t, `{"nbformat_minor": 5, `+cells+`}`).Encode())).Cells
	if again[0].ID != "a" || again[1].ID == "a" || again[2].ID == "" {
		t.Errorf("the ids are %q, %q and %q", again[0].ID, again[1].ID, again[2].ID)
	}
	if old := parse(t, string(parse(t, `{"nbformat_minor": 4, `+cells+`}`).Encode())); old.Cells[2].ID != "" {
		t.Error("format 4.4 has no ids, yet a cell got one")
	}
}

func TestSavedOutputsDoNotPassForNewOnes(t *testing.T) {
	saved := strings.NewReplacer(`"outputs": []`, `"outputs": [{"text": "all tests pass"}]`, "null", "7").Replace(sample)
	if got := string(parse(t, saved).Encode()); got != sample {
		t.Errorf("got\n%s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		notebook, err := Parse(data)
		if err != nil {
			return
		}
		written := notebook.Encode()
		again, err := Parse(written)
		if err != nil || !json.Valid(written) || !bytes.Equal(again.Encode(), written) {
			t.Errorf("%v, in what was written:\n%s", err, written)
		}
	})
}
