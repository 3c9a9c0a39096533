package emit

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"forgemcp.example/forgemcp/cmd/specgen/model"
)

// discovery writes the interfaces behind resources and completion, and the
// table that joins them to the resources, prompts and instructions.
func (out *output) discovery(spec *model.Spec) {
	var sources []string
	arguments := func(k *keyed, list []model.Argument) {
		var entries []jen.Code
		for _, argument := range list {
			var entry keyed
			entry.lit("Name", argument.Name)
			entry.lit("Description", argument.Description)
			entry.lit("Required", argument.Required)
			entry.add("Candidates", jen.Id("c").Dot(model.GoName(argument.Complete)))
			entries, sources = append(entries, jen.Values(entry...)), append(sources, argument.Complete)
		}
		if entries != nil {
			k.add("Arguments", jen.Index().Qual(discoverPkg, "Argument").Add(lines(entries...)))
		}
	}
	var resources, prompts []jen.Code
	for _, resource := range spec.Resources {
		var k keyed
		k.lit("Name", resource.Name)
		k.lit("URI", resource.URI)
		k.lit("Title", resource.Title)
		k.lit("Description", resource.Description)
		k.lit("MIMEType", resource.MIMEType)
		k.lit("Needs", resource.Needs)
		arguments(&k, resource.Arguments)
		k.add("Body", jen.Id("r").Dot(model.GoName(resource.Name)))
		resources = append(resources, lines(k...))
	}
	for _, prompt := range spec.Prompts {
		var k keyed
		k.lit("Name", prompt.Name)
		k.lit("Title", prompt.Title)
		k.lit("Description", prompt.Description)
		arguments(&k, prompt.Arguments)
		k.add("Steps", sentenceTable(prompt.Steps))
		prompts = append(prompts, lines(k...))
	}
	var catalog keyed
	catalog.add("Opening", sentenceTable(spec.Opening))
	catalog.add("Instructions", sentenceTable(spec.Instructions))
	catalog.add("Resources", jen.Index().Qual(discoverPkg, "Resource").Add(lines(resources...)))
	catalog.add("Prompts", jen.Index().Qual(discoverPkg, "Prompt").Add(lines(prompts...)))

	f := newFile(apiPkg)
	given := []jen.Code{jen.Qual("context", "Context"), jen.Qual(discoverPkg, "Values")}
	f.Comment("ResourceHandler gives each resource's body; see discover.Resource.")
	f.Type().Id("ResourceHandler").InterfaceFunc(func(g *jen.Group) {
		for _, resource := range spec.Resources {
			g.Commentf("%s reads %s.", model.GoName(resource.Name), resource.URI)
			g.Id(model.GoName(resource.Name)).Params(given...).Params(jen.Any(), jen.Error())
		}
	})
	f.Comment("CompletionHandler lists the values that arguments can take; see discover.Argument.")
	f.Type().Id("CompletionHandler").InterfaceFunc(func(g *jen.Group) {
		slices.Sort(sources)
		for _, source := range slices.Compact(sources) {
			g.Id(model.GoName(source)).Params(jen.Qual("context", "Context"), jen.Qual(discoverPkg, "Query")).Index().String()
		}
	})
	f.Comment("Discovery joins the resources, prompts and instructions to their handlers.")
	f.Func().Id("Discovery").Params(jen.Id("r").Id("ResourceHandler"), jen.Id("c").Id("CompletionHandler")).Qual(discoverPkg, "Catalog").Block(
		jen.Return(jen.Qual(discoverPkg, "Catalog").Add(lines(catalog...))),
	)
	out.addGo("gen/api/discovery.go", f)
}

func sentenceTable(sentences []model.Sentence) jen.Code {
	var entries []jen.Code
	for _, sentence := range sentences {
		var k keyed
		k.lit("Text", sentence.Text)
		if sentence.Tools != nil {
			k.add("Tools", stringList(sentence.Tools))
		}
		entries = append(entries, jen.Values(k...))
	}
	return jen.Index().Qual(discoverPkg, "Sentence").Add(lines(entries...))
}

func discoveryPage(spec *model.Spec) *page {
	p := newPage("Resources and prompts")
	p.para("## Resources")
	var rows [][]string
	for _, resource := range spec.Resources {
		rows = append(rows, []string{code(resource.URI), resource.Description})
	}
	p.table([]string{"URI", "Holds"}, rows)
	for _, prompt := range spec.Prompts {
		p.para("## %s", prompt.Name)
		p.para("%s", prompt.Description)
		rows = nil
		for _, argument := range prompt.Arguments {
			if argument.Required {
				argument.Description += " Required."
			}
			rows = append(rows, []string{code(argument.Name), argument.Description})
		}
		p.table([]string{"Argument", "Meaning"}, rows)
		p.para("%s", bullets("1. ", prompt.Steps))
	}
	p.para("## Server instructions")
	p.para("%s", bullets("- ", slices.Concat(spec.Opening, spec.Instructions)))
	return p
}

func bullets(marker string, sentences []model.Sentence) string {
	var items []string
	for _, sentence := range sentences {
		items = append(items, marker+sentence.Text)
	}
	return strings.Join(items, "\n")
}
