package tidyout

import (
	"slices"
	"strings"
)

// ShareIncludes makes each fix of one analysis whole by itself. A check inserts
// an #include with only one of its fixes in a file, although the others need it
// too. The findings' lists of replacements are replaced, not changed.
func ShareIncludes(findings []Finding) {
	includes := map[string][]Replacement{} // by check
	for _, f := range findings {
		for _, r := range f.Message.Replacements {
			if r.isInclude() && f.needs(r) && !slices.Contains(includes[f.Check], r) {
				includes[f.Check] = append(includes[f.Check], r)
			}
		}
	}
	for i, f := range findings {
		own := slices.Clip(f.Message.Replacements)
		for _, include := range includes[f.Check] {
			if f.needs(include) && !slices.Contains(own, include) {
				own = append(own, include)
			}
		}
		findings[i].Message.Replacements = own
	}
}

func (r Replacement) isInclude() bool {
	return r.Length == 0 && strings.HasPrefix(strings.TrimSpace(r.Text), "#include")
}

// needs reports whether a finding's fix changes code that may depend on an include of its check.
func (f Finding) needs(include Replacement) bool {
	return slices.ContainsFunc(f.Message.Replacements, func(r Replacement) bool {
		// This check's header is only for the floating-point variables.
		if f.Check == "cppcoreguidelines-init-variables" && !strings.Contains(r.Text, "NAN") {
			return false
		}
		return r.File == include.File && !r.isInclude() && r.Text != ""
	})
}
