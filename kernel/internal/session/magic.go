package session

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"

	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/internal/cell/source"
	"warpbook/kernel/internal/split"
)

// dispatch runs a cell in whichever language it is.
func (s *Session) dispatch(ctx context.Context, name, code string) (result *output.Content, err *Error) {
	magic, isMagic := split.CutMagic(code)
	at := source.Pos{File: name, Line: max(1, magic.Line), Col: 1, Text: strings.TrimSpace(magic.Name + " " + magic.Options)}
	switch {
	case len(code) > split.MaxBytes && magic.Name != "%%writefile":
		return s.execute(ctx, name, code) // which refuses it
	case split.IsC(code):
		return nil, s.executeC(ctx, at, magic, code)
	case magic.Name == "%%writefile":
		return nil, writeFileCell(at, magic)
	case isMagic:
		return s.execute(ctx, name, code) // likewise
	case isPluginSetUp(code):
		host.Current().Notice("Warpbook runs %%cuda cells by itself, so there is nothing to load.")
		return nil, nil
	}
	for _, step := range split.Steps(code, s.isCondition) {
		if result = nil; step.Command != "" {
			err = s.Call(ctx, func() { runCommand(step.Command) })
		} else {
			result, err = s.execute(ctx, name, step.Go)
		}
		if err != nil {
			break
		}
	}
	return result, err
}

// isPluginSetUp recognizes the line with which notebooks that were made for nvcc4jupyter begin.
func isPluginSetUp(code string) bool {
	words := strings.Fields(code[:min(len(code), 100)])
	return len(words) == 2 && (words[0] == "%load_ext" || words[0] == "%reload_ext") && strings.HasPrefix(words[1], "nvcc")
}

func (s *Session) isCondition(name string) bool {
	object := s.notebook.Names()[name]
	if object == nil {
		return name == "true" || name == "false"
	}
	basic, ok := object.Type().Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0
}

func refuse(at source.Pos, format string, args ...any) *Error {
	return compileError(source.Errors{{Pos: at, Message: fmt.Sprintf(format, args...)}})
}

func writeFileCell(at source.Pos, magic split.Magic) *Error {
	words, balanced := split.Words(magic.Options)
	names := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "-a" || word == "--append" })
	if !balanced || len(names) != 1 || strings.HasPrefix(names[0], "-") {
		return refuse(at, "write %%%%writefile NAME, or %%%%writefile -a NAME to add to a file; put a name with spaces in quotes")
	}
	mode, verb := os.O_TRUNC, "Wrote"
	if len(words) > 1 {
		mode, verb = os.O_APPEND, "Added to"
	} else if _, err := os.Stat(names[0]); err == nil {
		verb = "Replaced"
	}
	text := magic.Body
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	file, err := os.OpenFile(names[0], os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return newError("FileError", fmt.Sprintf("%s: %v", at, err))
	}
	host.Current().Notice(verb + " " + names[0])
	return nil
}
