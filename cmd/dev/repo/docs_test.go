package repo_test

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+?)\r?$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func proseOf(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	assert.NilError(t, err)
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchorsOf spells a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	for _, m := range heading.FindAllStringSubmatch(proseOf(t, page), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return anchors
}

func pagesIn(t *testing.T, pattern string) []string {
	pages, _ := filepath.Glob(pattern)
	assert.Assert(t, len(pages) > 0, "no page matches %s", pattern)
	return pages
}

func TestLinksLeadSomewhere(t *testing.T) {
	anchors := map[string][]string{}
	hasAnchor := func(page, anchor string) bool {
		if anchors[page] == nil {
			anchors[page] = anchorsOf(t, page)
		}
		return slices.Contains(anchors[page], anchor)
	}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/reference/*.md", "examples/*/README.md"} {
		for _, page := range pagesIn(t, pattern) {
			for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(proseOf(t, page), ""), -1) {
				to, err := url.Parse(m[1])
				assert.NilError(t, err, page)
				if to.IsAbs() {
					continue
				}
				target := page
				if to.Path != "" {
					target = filepath.Join(filepath.Dir(page), to.Path)
				}
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s: no file for %s", page, to)
				} else if to.Fragment != "" && !hasAnchor(target, to.Fragment) {
					t.Errorf("%s: no heading for %s", page, to)
				}
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := proseOf(t, "README.md")
	for _, page := range pagesIn(t, "docs/*.md") {
		assert.Check(t, strings.Contains(readme, "("+filepath.ToSlash(page)+")"), page)
	}
}
