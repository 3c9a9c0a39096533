package redact

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON redacts the strings of a result that runtime/bound encoded, and keeps its
// shape: names and numbers stay, as does all that is under a verbatim path. A path
// is names joined by dots, with nothing for a list's items and * for any name.
func (r *Redactor) JSON(data []byte, verbatim []string) []byte {
	inData := func(f form) bool { return bytes.Contains(data, f.quoted) }
	if !mayHoldPassword(data) && !slices.ContainsFunc(r.forms(), inData) {
		return data
	}
	w := walk{redactor: r, data: data, decoder: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))}
	w.value(verbatim)
	return append(w.out, data[w.copied:]...)
}

// walk copies valid JSON to out, as far as the last string that it changed.
type walk struct {
	redactor  *Redactor
	decoder   *jsontext.Decoder
	data, out []byte
	copied    int
}

// value reads one value. The verbatim paths start at it, so "" is the value itself.
func (w *walk) value(verbatim []string) {
	switch kind := w.decoder.PeekKind(); {
	case slices.Contains(verbatim, ""):
		w.decoder.SkipValue()
	case kind == '"':
		w.text()
	case kind == '[':
		for w.decoder.ReadToken(); w.more(); {
			w.value(verbatim)
		}
	case kind == '{':
		for w.decoder.ReadToken(); w.more(); {
			name, _ := w.decoder.ReadToken()
			w.value(below(verbatim, name.String()))
		}
	default:
		w.decoder.SkipValue()
	}
}

// more reports whether a list or object goes on, and reads its end if not.
func (w *walk) more() bool {
	if kind := w.decoder.PeekKind(); kind != ']' && kind != '}' && kind != 0 {
		return true
	}
	w.decoder.ReadToken()
	return false
}

func (w *walk) text() {
	quoted, _ := w.decoder.ReadValue()
	text, _ := jsontext.AppendUnquote(nil, quoted)
	if clean := w.redactor.Text(string(text)); clean != string(text) {
		end := int(w.decoder.InputOffset())
		w.out, _ = jsontext.AppendQuote(append(w.out, w.data[w.copied:end-len(quoted)]...), clean)
		w.copied = end
	}
}

// below returns what is left of the paths that lead through name.
func below(paths []string, name string) (rest []string) {
	for _, path := range paths {
		if first, after, _ := strings.Cut(path, "."); first == name || first == "*" {
			rest = append(rest, after)
		}
	}
	return rest
}
