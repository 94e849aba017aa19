package session

import (
	"fmt"
	"image"
	"reflect"
	"strings"

	"warpbook/display"
	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/record"
)

// A last expression is for a glance. These keep a large one from flooding the notebook.
const (
	maxElements  = 1000
	edgeElements = 100
	maxText      = 100_000
)

func (s *Session) show(holder output.Holder) {
	if content := output.Of(holder); !reflect.ValueOf(content).IsZero() {
		s.front.Show(content)
	}
}

// describe returns what to show for the values of a last expression, or nil.
func describe(values []any) *output.Content {
	if last := len(values) - 1; values[last] == nil {
		values = values[:last] // a nil error, as a rule
	}
	if len(values) == 0 {
		return nil
	}
	// A run from gpu.Try comes with an error, which its summary has too.
	if content, ok := pictureOf(values[0]); ok {
		return &content
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = text(value)
	}
	joined := strings.Join(texts, " ")
	if len(joined) > maxText {
		joined = fmt.Sprintf("%s ... (%d more bytes)", strings.ToValidUTF8(joined[:maxText], ""), len(joined)-maxText)
	}
	if joined == "" {
		joined = `""` // a result must have some text
	}
	return &output.Content{Text: joined}
}

func pictureOf(value any) (output.Content, bool) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return output.Content{}, false
	}
	switch value := value.(type) {
	case output.Holder:
		return output.Of(value), true
	case *buffer.Buffer:
		if value.Elem() != nil {
			return output.Content{Text: fmt.Sprintf("a gpu.Buffer[%s] of %d elements; ToHost returns them", value.Elem(), value.Len())}, true
		}
	case image.Rectangle, *image.Rectangle, *image.Uniform: // images only in name
	case image.Image:
		return output.Of(display.Image(value)), true
	case record.Holder:
		if launch := record.Of(value); launch != nil && host.Current().Reported(launch) {
			return host.Pictures.Headline(launch), true
		} else if launch != nil {
			return host.Pictures.Summary(launch), true
		}
	}
	return output.Content{}, false
}

// text is fmt's %v, with only the ends of a long slice, and a function's type for its address.
func text(value any) string {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Func && v.NumMethod() == 0 && !v.IsNil() {
		return v.Type().String()
	}
	if v.Kind() != reflect.Slice || v.Len() <= maxElements || v.NumMethod() > 0 {
		return fmt.Sprint(value)
	}
	head, tail := fmt.Sprint(v.Slice(0, edgeElements)), fmt.Sprint(v.Slice(v.Len()-edgeElements, v.Len()))
	return fmt.Sprintf("%s ... %s (%d elements)", head[:len(head)-1], tail[1:], v.Len())
}
