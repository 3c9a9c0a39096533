// Package frontmatter finds the YAML between two lines of --- at the top of a Markdown file.
package frontmatter

import (
	"errors"
	"strings"
)

// Split returns the front matter and the text after it. The block starts with the line break
// after the first ---, so its lines have the numbers of the file's. It is empty if there is none.
func Split(text string) (block, body string, err error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	first, rest, found := strings.Cut(text, "\n")
	if !found || strings.TrimRight(first, " \t") != "---" {
		return "", text, nil
	}
	block, rest, closed := strings.Cut("\n"+rest, "\n---")
	if !closed {
		return "", "", errors.New("its front matter has no closing ---")
	}
	_, body, _ = strings.Cut(rest, "\n")
	return block, body, nil
}
