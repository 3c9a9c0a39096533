package redact

import "bytes"

// Covers marks the bytes of a window into memory that belong to a secret, for a caller that shows them in another
// encoding. A secret that the window's edge cuts counts too, unless too little of it is left to tell.
func (r *Redactor) Covers(window []byte) []bool {
	const least = 4
	covered := make([]bool, len(window))
	for _, f := range r.forms() {
		for at := 1 - len(f.text); at < len(window); at++ {
			start, end := max(at, 0), min(at+len(f.text), len(window))
			if end-start >= min(least, len(f.text)) && bytes.Equal(window[start:end], f.text[start-at:end-at]) {
				for i := start; i < end; i++ {
					covered[i] = true
				}
			}
		}
	}
	return covered
}
