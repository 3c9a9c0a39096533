// Package depfile reads what a build recorded of the files that each
// compilation read. The source comes first among them.
package depfile

import (
	"bytes"
	"strings"
)

// Parse returns the prerequisites of the first rule in a compiler's Make-style depfile.
func Parse(data []byte) (files []string) {
	var word []byte
	afterColon := false
	end := func() {
		if afterColon && len(word) > 0 {
			files = append(files, string(word))
		}
		afterColon = afterColon || bytes.HasSuffix(word, []byte(":"))
		word = word[:0]
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	for i := 0; i < len(data); i++ {
		switch pair := string(data[i:min(i+2, len(data))]); {
		case pair == `\ `, pair == `\#`, pair == "$$":
			i++
			word = append(word, data[i])
		case pair == "\\\n":
			i++
			end()
		case data[i] == ' ', data[i] == '\t':
			end()
		case data[i] == '\n':
			if end(); afterColon {
				return files
			}
		default:
			word = append(word, data[i])
		}
	}
	end()
	return files
}

// A NinjaLog reads the output of `ninja -t deps`, a line at a time.
type NinjaLog struct {
	// Emit gets each record that Ninja holds valid. The slice is reused.
	Emit func(object string, files []string)

	object string
	files  []string
}

// Line takes the next line, without its ending. An empty one ends a record.
func (l *NinjaLog) Line(line []byte) {
	if file, ok := bytes.CutPrefix(line, []byte("    ")); ok {
		l.files = append(l.files, string(file))
		return
	}
	if l.object != "" {
		l.Emit(l.object, l.files)
	}
	l.object, l.files = "", l.files[:0]
	if object, state, _ := strings.Cut(string(line), ": #deps "); strings.HasSuffix(state, "(VALID)") {
		l.object = object
	}
}
