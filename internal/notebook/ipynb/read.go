package ipynb

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	kernelName = "warpbook"
	maxSize    = 256 << 20
)

// Read reads a notebook of Go cells. Its errors do not repeat the path.
func Read(path string) (*Notebook, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	tooLarge := fmt.Errorf("the file is larger than %d MiB; clear its outputs and save it again", maxSize>>20)
	if info, err := file.Stat(); err == nil && info.Size() > maxSize {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case len(data) > maxSize:
		return nil, tooLarge
	}
	return Parse(data)
}

// Parse reads a notebook of Go cells from the content of its file.
func Parse(data []byte) (*Notebook, error) {
	data, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	n := &Notebook{}
	if err := json.Unmarshal(data, &n.raw); err != nil {
		return nil, explainJSON(data, err)
	}
	var file struct {
		Major    json.Number       `json:"nbformat"`
		Minor    json.Number       `json:"nbformat_minor"`
		Metadata fields            `json:"metadata"`
		Cells    []json.RawMessage `json:"cells"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, explainJSON(data, err)
	}
	if major, err := file.Major.Float64(); err == nil && major != 4 {
		return nil, fmt.Errorf("the notebook has format %v and only 4 can be read; convert it with: jupyter nbconvert --to notebook", major)
	}
	if file.Cells == nil {
		return nil, errors.New("the file is JSON but not a notebook: it has no list of cells")
	}
	minor, _ := file.Minor.Float64() // 0 if it is missing
	n.minor, n.metadata = int(minor), file.Metadata
	if n.metadata == nil {
		n.metadata = fields{}
	}
	for i, raw := range file.Cells {
		cell, err := parseCell(raw)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		n.Cells = append(n.Cells, cell)
	}
	return n, n.checkLanguage()
}

// decodeText drops a byte-order mark, and converts the UTF-16 that PowerShell writes.
func decodeText(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		return data, err
	}
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return nil, errors.New("the file is a compressed archive; unpack the notebook first")
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the notebook as UTF-8", number)
		}
	}
	return data, nil
}

func explainJSON(data []byte, err error) error {
	text := strings.TrimSpace(string(data))
	syntax, broken := errors.AsType[*json.SyntaxError](err)
	switch {
	case !broken:
		return explainType(err)
	case text == "":
		return errors.New("the file is empty")
	case strings.Contains("\n"+text, "\n<<<<<<< "):
		return errors.New("the file has Git's merge conflict markers (<<<<<<<); resolve the conflict first")
	case strings.HasPrefix(text, "<"):
		return errors.New("the file is a web page, not a notebook; download the raw .ipynb file")
	case strings.HasPrefix(text, "version https://git-lfs"):
		return errors.New("the file is a Git LFS pointer; fetch the notebook with: git lfs pull")
	case !strings.HasPrefix(text, "{"):
		return errors.New("the file is not a notebook, which is JSON and starts with {")
	case errors.Is(json.NewDecoder(bytes.NewReader(data)).Decode(new(fields)), io.ErrUnexpectedEOF):
		return errors.New("the file is cut short: its JSON does not end")
	}
	line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
	return fmt.Errorf("line %d is not valid JSON: %w", line, err)
}

func explainType(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return err
	case mismatch.Field == "":
		return fmt.Errorf("found a JSON %s where a notebook has an object", mismatch.Value)
	}
	return fmt.Errorf("%q cannot be a JSON %s in a notebook", mismatch.Field, mismatch.Value)
}

// multiline is text that is saved as one string or as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(m))
	}
	var lines []string
	err := json.Unmarshal(data, &lines)
	*m = multiline(strings.Join(lines, ""))
	return err
}

func parseCell(data json.RawMessage) (*Cell, error) {
	var cell struct {
		Type     string     `json:"cell_type"`
		ID       string     `json:"id"`
		Source   *multiline `json:"source"`
		Metadata struct {
			Tags []string `json:"tags"`
		} `json:"metadata"`
	}
	var raw fields
	if err := cmp.Or(json.Unmarshal(data, &raw), json.Unmarshal(data, &cell)); err != nil {
		return nil, explainType(err)
	}
	if cell.Type != "code" && cell.Type != "markdown" && cell.Type != "raw" {
		return nil, fmt.Errorf("its cell_type is %q, not code, markdown or raw", cell.Type)
	}
	if cell.Source == nil {
		return nil, errors.New("it has no source")
	}
	c := &Cell{Type: cell.Type, ID: cell.ID, Source: string(*cell.Source), Tags: cell.Metadata.Tags, raw: raw}
	_ = json.Unmarshal(raw["attachments"], &c.Attachments) // most cells have none, and only a page needs them
	return c, nil
}

// checkLanguage believes the kernelspec first: Colab leaves language_info at Python.
func (n *Notebook) checkLanguage() error {
	var spec, info struct{ Name, Language string }
	// Either may be missing, which says nothing of the language.
	_ = json.Unmarshal(n.metadata["kernelspec"], &spec)
	_ = json.Unmarshal(n.metadata["language_info"], &info)
	language := cmp.Or(spec.Language, info.Name, spec.Name, "go")
	if strings.EqualFold(spec.Name, kernelName) || strings.EqualFold(language, "go") {
		return nil
	}
	return fmt.Errorf("the notebook is in %s, not Go; if its cells are Go, choose the Warpbook kernel in Jupyter and save it again", language)
}
