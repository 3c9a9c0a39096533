package core

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/tool"
)

// ServerTools implements server_tools.
func (h *Handler) ServerTools(_ context.Context, in api.ServerToolsInput) (api.ServerToolsOutput, error) {
	var out api.ServerToolsOutput
	surface := h.opts.Tools.Surface
	specs, detailed := slices.Concat(slices.DeleteFunc(surface.Offered(), surface.Lists), surface.Specs()), 0
	if query := strings.ToLower(strings.TrimSpace(in.Query)); query != "" {
		specs, detailed = matching(specs, query), limit.BestTools
	}
	for i, spec := range specs {
		found := api.FoundTool{Name: spec.Name, Description: spec.Description}
		if i < detailed {
			found.Arguments = surface.InputSchema(spec)
		}
		out.Tools = append(out.Tools, found)
	}
	if len(specs) == 0 {
		out.Hint = "no tool that is switched on matches; leave out query to see them all"
	}
	return out, nil
}

// matching returns the tool that the query names, or else those that have its
// words, the best first. A word counts for more the fewer tools have it.
func matching(specs []*tool.Spec, query string) []*tool.Spec {
	// A host puts a prefix of its own before a tool's name.
	isNamed := func(spec *tool.Spec) bool { return strings.HasSuffix(query, spec.Name) }
	if i := slices.IndexFunc(specs, isNamed); i >= 0 && !strings.Contains(query, " ") {
		return specs[i : i+1]
	}
	wanted := slices.Compact(slices.Sorted(slices.Values(stems(query))))
	weights, holders := make([]map[string]float64, len(specs)), map[string]float64{}
	for i, spec := range specs {
		weights[i] = wordsOf(spec)
		for word := range weights[i] {
			holders[word]++
		}
	}
	scores := map[*tool.Spec]float64{}
	for i, spec := range specs {
		for _, word := range wanted {
			if weight := weights[i][word]; weight > 0 {
				scores[spec] += weight * math.Log(1+float64(len(specs))/holders[word])
			}
		}
	}
	specs = slices.DeleteFunc(specs, func(spec *tool.Spec) bool { return scores[spec] == 0 })
	slices.SortStableFunc(specs, func(a, b *tool.Spec) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(len(a.Name), len(b.Name)))
	})
	return specs[:min(len(specs), limit.FoundTools)]
}

// wordsOf weighs the stems in a tool's texts by where they stand.
func wordsOf(spec *tool.Spec) map[string]float64 {
	weights := map[string]float64{}
	add := func(text string, weight float64) {
		for _, stem := range slices.Compact(slices.Sorted(slices.Values(stems(text)))) {
			weights[stem] += weight
		}
	}
	add(spec.Name, 2)
	add(spec.Title, 1)
	add(spec.Description, 1)
	for _, f := range spec.Input.Fields {
		if stems := stems(f.Name); len(stems) > 0 && weights[stems[0]] == 0 {
			weights[stems[0]] = 0.5
		}
	}
	return weights
}

var fillers = strings.Fields("a an and all are at by do for from how i in is it its my of on or that the this to with")

// stems returns the words of a text, cut so that the forms of a word are equal:
// "debugger", "debugging" and "debug" all give "debug".
func stems(text string) (all []string) {
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if slices.Contains(fillers, word) {
			continue
		}
		for _, ending := range []string{"s", "ing", "ed", "er", "e"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= 3 {
				word = stem
			}
		}
		all = append(all, string(slices.Compact([]rune(word))))
	}
	return slices.DeleteFunc(all, func(stem string) bool { return len(stem) < 2 })
}
