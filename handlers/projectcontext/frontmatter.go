package projectcontext

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"forgemcp.example/forgemcp/handlers/internal/frontmatter"
)

// frontMatter is the YAML between two lines of --- at the top of a SKILL.md.
type frontMatter struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
}

// parseFrontMatter gives nothing for a text that has none.
func parseFrontMatter(text string) (matter frontMatter, err error) {
	block, _, err := frontmatter.Split(text)
	if err != nil {
		return matter, err
	}
	if err = yaml.Unmarshal([]byte(block), &matter); err != nil {
		// "description: Use when: ..." is no YAML, but is common, and other hosts take it.
		if matter = (frontMatter{plainValue(block, "name"), plainValue(block, "description")}); matter.Description == "" {
			return frontMatter{}, err
		}
	}
	return frontMatter{strings.TrimSpace(matter.Name), strings.Join(strings.Fields(matter.Description), " ")}, nil
}

// plainValue returns the rest of the line that starts with the key.
func plainValue(block, key string) string {
	_, rest, _ := strings.Cut(block, "\n"+key+": ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}
