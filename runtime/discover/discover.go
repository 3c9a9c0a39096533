// Package discover is what a client can find besides tools: instructions,
// resources, prompts, and completions for their arguments. Like package tool, it
// knows no transport.
package discover

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
)

// Catalog mirrors instructions, resources and prompts in spec/meta.cue.
type Catalog struct {
	// Opening is the first line of the instructions.
	Opening      []Sentence
	Instructions []Sentence
	Resources    []Resource
	Prompts      []Prompt
}

// Sentence is text for a model, with the tools that it names.
type Sentence struct {
	Text  string
	Tools []string
}

// Values are the arguments of a prompt or a template.
type Values map[string]string

// Argument is an argument of a prompt or a template.
type Argument struct {
	Name, Description string
	Required          bool
	// Candidates may return values that do not have the prefix, in any order.
	Candidates func(context.Context, Query) []string
}

// Query asks for the values of an argument.
type Query struct {
	Prefix string
	// Others are the arguments that are already filled in.
	Others Values
}

// Surface tells whether all of some tools can be called, and whether they are listed.
type Surface interface {
	OffersAll(tools ...string) bool
	ListsAll(tools ...string) bool
}

// Offered returns the catalog without anything that names or needs a tool that
// cannot be called. The instructions name only listed tools.
func (c Catalog) Offered(surface Surface) Catalog {
	only := func(sentences []Sentence, has func(...string) bool) []Sentence {
		return slices.DeleteFunc(slices.Clone(sentences), func(s Sentence) bool { return !has(s.Tools...) })
	}
	offered := Catalog{Opening: only(c.Opening, surface.ListsAll), Instructions: only(c.Instructions, surface.ListsAll)}
	for _, resource := range c.Resources {
		if resource.Needs == "" || surface.OffersAll(resource.Needs) {
			offered.Resources = append(offered.Resources, resource)
		}
	}
	for _, prompt := range c.Prompts {
		if surface.OffersAll(prompt.Steps[0].Tools...) {
			prompt.Steps = only(prompt.Steps, surface.OffersAll)
			prompt.namesUnlisted = len(only(prompt.Steps, surface.ListsAll)) < len(prompt.Steps)
			offered.Prompts = append(offered.Prompts, prompt)
		}
	}
	return offered
}

// InstructionText returns the opening on one line, and each other sentence on its own.
func (c Catalog) InstructionText() string {
	join := func(sentences []Sentence, separator string) string {
		var texts []string
		for _, sentence := range sentences {
			texts = append(texts, sentence.Text)
		}
		return strings.Join(texts, separator)
	}
	return join(c.Opening, " ") + "\n" + join(c.Instructions, "\n")
}

// Complete returns the first values, in order, for an argument of the prompt
// with this name or the template with this URI, and how many there are in all.
// An unknown one has none.
func (c Catalog) Complete(ctx context.Context, owner, argument string, query Query) (values []string, total int) {
	var arguments []Argument
	if i := slices.IndexFunc(c.Prompts, func(p Prompt) bool { return p.Name == owner }); i >= 0 {
		arguments = c.Prompts[i].Arguments
	} else if i := slices.IndexFunc(c.Resources, func(r Resource) bool { return r.URI == owner }); i >= 0 {
		arguments = c.Resources[i].Arguments
	}
	i := slices.IndexFunc(arguments, func(a Argument) bool { return a.Name == argument })
	if i < 0 {
		return nil, 0
	}
	values = slices.DeleteFunc(arguments[i].Candidates(ctx, query), func(value string) bool {
		return value == "" || !strings.HasPrefix(value, query.Prefix)
	})
	slices.Sort(values)
	values = slices.Compact(values)
	return values[:min(len(values), limit.CompletionValues)], len(values)
}
