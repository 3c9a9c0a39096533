// Package redact replaces the values of secret variables and files with
// [redacted:NAME], and the password of any URL.
//
// It knows a value as it is, escaped for JSON, and for a hex number in its other
// spellings. It guards against accidents: any other encoding gets past it.
package redact

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Redactor holds the secrets. It is safe for concurrent use. The zero value has
// none yet, and a nil one changes nothing.
type Redactor struct {
	adding sync.Mutex
	known  atomic.Pointer[forms]

	// These are set only by Concealing.
	shared   *Redactor
	conceals func(name string) bool
}

// Concealing returns a redactor for one workspace, which shares its secrets with r.
// Its writers also withhold what a compiler says about a file that conceals
// accepts, given as an absolute path or one from the workspace.
func (r *Redactor) Concealing(conceals func(name string) bool) *Redactor {
	return &Redactor{shared: r.holder(), conceals: conceals}
}

// holder returns the redactor that keeps r's secrets.
func (r *Redactor) holder() *Redactor {
	if r != nil && r.shared != nil {
		return r.shared
	}
	return r
}

// form is one spelling of a secret.
type form struct {
	text, mark []byte
	// quoted is the start of text as it stands inside a result's JSON.
	quoted []byte
}

// forms is never changed once it is published. The longest comes first.
type forms []form

// New returns a redactor for the secrets among NAME=value entries.
func New(env []string) *Redactor {
	r := &Redactor{}
	r.AddEnv(env)
	return r
}

// AddEnv adds the NAME=value entries whose names say that they hold a secret,
// and the passwords of the URLs in any.
func (r *Redactor) AddEnv(env []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if holdsSecret(name) {
			r.Add(name, value)
		}
		r.addURLPassword(name, value)
	}
}

// Add makes value a secret whatever its name, unless it is too commonplace to be one.
func (r *Redactor) Add(name, value string) {
	r = r.holder()
	r.adding.Lock()
	defer r.adding.Unlock()
	known, mark := slices.Clone(r.forms()), "[redacted:"+name+"]"
	for _, text := range spellings(value) {
		// Redacting twice must change nothing, so no secret is part of its mark.
		if !strings.Contains(mark, text) && !slices.ContainsFunc(known, func(f form) bool { return string(f.text) == text }) {
			quoted := escaped(text)
			known = append(known, form{text: []byte(text), mark: []byte(mark), quoted: []byte(quoted[:min(len(quoted), shortestWord)])})
		}
	}
	slices.SortStableFunc(known, func(a, b form) int { return len(b.text) - len(a.text) })
	r.known.Store(&known)
}

func (r *Redactor) forms() forms {
	if r != nil {
		if known := r.holder().known.Load(); known != nil {
			return *known
		}
	}
	return nil
}

// ellipsis is what bound.Text leaves where it has cut a text.
const ellipsis = "…"

// Text returns text without its secrets, and without the start of one that an
// ellipsis cuts short.
func (r *Redactor) Text(text string) string {
	text = r.forms().text(text)
	if r != nil && strings.Contains(text, "://") {
		text = string(new(urlFilter).pass(nil, []byte(text), false))
	}
	return text
}

func (known forms) text(text string) string {
	if len(known) == 0 {
		return text
	}
	whole, _ := known.replace(nil, []byte(text), false)
	pieces := bytes.Split(whole, []byte(ellipsis))
	for i, piece := range pieces[:len(pieces)-1] {
		if at := known.unfinished(piece); len(piece)-at >= shortestWord {
			cut := slices.IndexFunc(known, func(f form) bool { return bytes.HasPrefix(f.text, piece[at:]) })
			pieces[i] = slices.Concat(piece[:at], known[cut].mark)
		}
	}
	return string(bytes.Join(pieces, []byte(ellipsis)))
}

// replace appends data to out, with a mark for each secret: the leftmost, and of
// those the longest. If more may follow, it stops where a secret may have begun,
// and returns the rest.
func (known forms) replace(out, data []byte, more bool) (_, rest []byte) {
	// Each form's next place is looked for once, which keeps the time linear.
	next := make([]int, len(known))
	for i := range next {
		next[i] = -1
	}
	for at, open := 0, -1; ; {
		if open < at {
			if open = len(data); more {
				open = at + known.unfinished(data[at:])
			}
		}
		first := 0
		for i, f := range known {
			if next[i] < at {
				if next[i] = bytes.Index(data[at:], f.text) + at; next[i] < at {
					next[i] = len(data)
				}
			}
			if next[i] < next[first] {
				first = i
			}
		}
		if next[first] >= open {
			return append(out, data[at:open]...), data[open:]
		}
		out = append(append(out, data[at:next[first]]...), known[first].mark...)
		at = next[first] + len(known[first].text)
	}
}

// unfinished returns the first place from which the rest of data is the start of
// a secret and not all of it, or len(data).
func (known forms) unfinished(data []byte) int {
	first := len(data)
	for _, f := range known {
		for at := max(len(data)-len(f.text)+1, 0); at < first; at++ {
			if data[at] == f.text[0] && bytes.HasPrefix(f.text, data[at:]) {
				first = at
			}
		}
	}
	return first
}
