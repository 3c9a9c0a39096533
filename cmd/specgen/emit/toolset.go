package emit

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"forgemcp.example/forgemcp/cmd/specgen/model"
	"forgemcp.example/forgemcp/cmd/specgen/schema"
)

func specVar(tool *model.Tool) string { return "spec" + model.GoName(tool.Name) }

// catalog lists the toolsets, so they can be chosen before any handler is made.
func (out *output) catalog(spec *model.Spec) {
	f := newFile(apiPkg)
	f.PackageComment("Package api holds each toolset's types, handler interface and tables.")
	var sets []jen.Code
	for _, set := range spec.Toolsets {
		var k keyed
		k.lit("Name", set.Name)
		k.add("Enabled", jen.Qual(toolPkg, "Enabled"+model.GoName(set.Enabled)))
		var specs []jen.Code
		for _, tool := range set.Tools {
			specs = append(specs, jen.Op("&").Id(specVar(tool)))
		}
		k.add("Specs", jen.Index().Op("*").Qual(toolPkg, "Spec").Add(lines(specs...)))
		sets = append(sets, jen.Values(k...))
	}
	f.Comment("Catalog is every toolset, switched on or not.")
	f.Var().Id("Catalog").Op("=").Qual(toolPkg, "Catalog").Add(lines(sets...))
	for _, t := range spec.Types {
		switch t.Name {
		case "Address":
			f.Comment("Addressing is the arguments that tools gain while the workspaces toolset is on.")
			var k keyed
			k.add("Input", jen.Qual(argsPkg, "Type").Values(argType(t)...))
			k.add("Schema", rawString(schema.Arguments(t)))
			f.Var().Id("Addressing").Op("=").Qual(toolPkg, "Addressing").Add(lines(k...))
		case "HookReport":
			f.Comment("HooksSchema describes the member that every result gains while hooks are on.")
			f.Const().Id("HooksSchema").Op("=").Add(rawString(schema.ListOf(t)))
		}
	}
	out.addGo("gen/api/catalog.go", f)
}

// toolset writes the handler interface, its registration, and each tool's
// types and table. There are no stubs: a tool without a method fails to compile.
func (out *output) toolset(set *model.Toolset) {
	f := newFile(apiPkg)
	name := model.GoName(set.Name)
	comment(f.Group, name+"Handler implements the "+set.Name+" toolset. "+set.Doc)
	f.Type().Id(name + "Handler").InterfaceFunc(func(g *jen.Group) {
		for _, tool := range set.Tools {
			types := model.GoName(tool.Name)
			g.Commentf("%s implements %s.", tool.GoMethod(), tool.Name)
			result := jen.Id(types + "Output")
			if tool.Content {
				result = jen.Qual(mediaPkg, "Content")
			}
			g.Id(tool.GoMethod()).Params(jen.Qual("context", "Context"), jen.Id(types+"Input")).Params(result, jen.Error())
			if tool.Approval {
				g.Commentf("Describe%s checks a call, and says what a person is to approve. It changes nothing.", tool.GoMethod())
				g.Id("Describe"+tool.GoMethod()).Params(jen.Qual("context", "Context"), jen.Id(types+"Input")).Params(jen.String(), jen.Error())
			}
		}
	})
	var bindings []jen.Code
	for _, tool := range set.Tools {
		bind, operands := "Bind", []jen.Code{jen.Op("&").Id(specVar(tool)), jen.Id("h").Dot(tool.GoMethod())}
		if tool.Approval {
			bind, operands = "BindApproved", append(operands, jen.Id("h").Dot("Describe"+tool.GoMethod()))
		}
		bindings = append(bindings, jen.Qual(toolPkg, bind).Call(operands...))
	}
	f.Commentf("%sTools joins each tool of the toolset to its method.", name)
	f.Func().Id(name+"Tools").Params(jen.Id("h").Id(name+"Handler")).Index().Qual(toolPkg, "Tool").Block(
		jen.Return(jen.Index().Qual(toolPkg, "Tool").Add(lines(bindings...))),
	)
	for _, tool := range set.Tools {
		types := model.GoName(tool.Name)
		declare(f, types+"Input", types+"Input is the arguments of "+tool.Name+".", tool.In)
		if !tool.Content {
			declare(f, types+"Output", types+"Output is the result of "+tool.Name+".", tool.Out)
		}
		f.Var().Id(specVar(tool)).Op("=").Qual(toolPkg, "Spec").Add(lines(specTable(set, tool)...))
	}
	out.addGo("gen/api/"+fileName(set)+".go", f)
}

func specTable(set *model.Toolset, tool *model.Tool) keyed {
	var k keyed
	k.lit("Name", tool.Name)
	k.lit("Toolset", set.Name)
	k.lit("Title", tool.Title)
	k.lit("Description", tool.Description)
	k.add("Effect", jen.Qual(toolPkg, model.GoName(tool.Effect)))
	k.lit("Destructive", tool.Destructive)
	k.lit("Compact", tool.Compact)
	k.lit("Job", tool.Job)
	k.lit("Immediate", tool.Immediate)
	k.lit("Forwards", tool.Forwards)
	k.lit("Unrouted", tool.Unrouted)
	k.lit("Unrecorded", tool.Unrecorded)
	k.lit("Content", tool.Content)
	k.lit("Flag", tool.Flag)
	k.lit("App", tool.App)
	k.lit("Budget", tool.Budget)
	var rules []jen.Code
	for _, shed := range tool.Shed {
		var rule keyed
		rule.lit("Field", shed.Field)
		rule.lit("Keep", shed.Keep)
		rule.lit("FromStart", shed.Drop == "start")
		rule.lit("Resume", shed.Resume)
		rule.lit("Hint", shed.Hint)
		rules = append(rules, jen.Values(rule...))
	}
	if rules != nil {
		k.add("Shed", jen.Index().Qual(boundPkg, "Rule").Add(lines(rules...)))
	}
	if paths := verbatim(tool.Out, nil); paths != nil {
		k.add("Verbatim", stringList(paths))
	}
	if !tool.Content {
		for _, f := range tool.Out.Fields {
			if f.ExitCode {
				k.lit("ExitCode", f.Name)
			}
		}
	}
	k.add("Input", jen.Qual(argsPkg, "Type").Values(argType(tool.In)...))
	k.add("InputSchema", rawString(schema.Input(tool)))
	if !tool.Content {
		k.add("OutputSchema", rawString(schema.Output(tool)))
	}
	return k
}

// verbatim lists the places in a result that redaction leaves alone: those so
// marked, and those that the schema holds to certain words.
func verbatim(t *model.Type, path []string) (paths []string) {
	switch {
	case t.Enum != nil || t.Pattern != "":
		return []string{strings.Join(path, ".")}
	case t.Kind == model.List:
		return verbatim(t.Elem, path)
	case t.Kind == model.Map:
		return verbatim(t.Elem, append(path, "*"))
	}
	for _, f := range t.Fields {
		if below := append(path, f.Name); f.Verbatim {
			paths = append(paths, strings.Join(below, "."))
		} else {
			paths = append(paths, verbatim(f.Type, below)...)
		}
	}
	return paths
}

// argType is the table that the runtime checks arguments against. It is all
// constants, so the linker lays it out and start-up pays nothing for it.
func argType(t *model.Type) keyed {
	var k keyed
	k.add("Kind", jen.Qual(argsPkg, string(t.Kind)))
	if t.Enum != nil {
		k.add("Enum", stringList(t.Enum))
	}
	k.lit("Pattern", t.Pattern)
	bound := func(name string, value *float64, exclusive bool) {
		if value != nil {
			b := keyed{jen.Id("Value").Op(":").Lit(*value)}
			b.lit("Exclusive", exclusive)
			k.add(name, jen.Op("&").Qual(argsPkg, "Bound").Values(b...))
		}
	}
	bound("Min", t.Min, t.ExclusiveMin)
	bound("Max", t.Max, false)
	if t.Elem != nil {
		k.add("Elem", jen.Op("&").Qual(argsPkg, "Type").Values(argType(t.Elem)...))
	}
	var fields []jen.Code
	for _, f := range t.Fields {
		var field keyed
		field.lit("Name", f.Name)
		field.lit("Required", f.Required)
		field.lit("Default", string(f.Default))
		field.lit("TextIs", f.TextIs)
		field.lit("Path", f.Path)
		if f.Aliases != nil {
			field.add("Aliases", stringList(f.Aliases))
		}
		typ := argType(f.Type)
		typ.lit("NullIsZero", f.NullIsZero)
		typ.lit("LoneItem", f.LoneItem)
		field.add("Type", jen.Qual(argsPkg, "Type").Values(typ...))
		fields = append(fields, jen.Values(field...))
	}
	if fields != nil {
		k.add("Fields", jen.Index().Qual(argsPkg, "Field").Add(lines(fields...)))
	}
	return k
}
