package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/mangled"
	"forgemcp.example/forgemcp/handlers/internal/remedy"
	"forgemcp.example/forgemcp/handlers/profile/inspect/layout"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// layoutOptions have the compiler describe every type in full, used or not.
func (c *inspection) layoutOptions() []string {
	options := []string{"-c", "-g2", "-gdwarf-4", "-fno-eliminate-unused-debug-types"}
	if c.unit.ByClang() {
		return append(options, "-fstandalone-debug")
	} else if !c.unit.IsC() {
		return append(options, "-femit-class-debug-always")
	}
	return options
}

func (c *inspection) layout(ctx context.Context) (string, error) {
	// Only the compiler knows what an instance of a template is called, and it may have to make that first.
	if strings.Contains(c.Symbol, "<") {
		if class, err := c.probeClass(ctx); err != nil {
			return "", err
		} else if class != nil {
			return c.describeClasses(class), nil
		}
	}
	object, err := c.compile(ctx, "", c.layoutOptions()...)
	if err != nil {
		return "", err
	}
	types, err := c.readTypes(object)
	if err != nil {
		return "", err
	}
	var inFile, elsewhere []*layout.Class
	var names []string
	for _, class := range types.Classes() {
		template := mangled.WithoutArguments(class.Name)
		names = append(names, template)
		switch {
		case c.Symbol != "" && !isNamed(c.Symbol, class.Name, template):
		case c.isFile(class.Path) && (c.Line == 0 || class.Spans(c.Line)):
			inFile = append(inFile, class)
		case c.Symbol != "" && c.Line == 0:
			elsewhere = append(elsewhere, class)
		}
	}
	if c.Symbol == "" && c.Line == 0 {
		return listClasses(inFile), nil
	}
	if len(inFile) == 0 {
		inFile = elsewhere
	}
	if c.Symbol == "" && len(inFile) > 0 {
		// Of nested classes, the innermost starts last.
		last := slices.MaxFunc(inFile, func(a, b *layout.Class) int { return a.Line - b.Line }).Line
		inFile = slices.DeleteFunc(inFile, func(class *layout.Class) bool { return class.Line != last })
	}
	if len(inFile) == 0 {
		return "", c.notFound("class", names,
			"give a template with its arguments; without symbol and line, the file's classes are listed")
	}
	return c.describeClasses(inFile...), nil
}

// probeClass returns the class that the call's symbol means at the end of the source, or nil.
func (c *inspection) probeClass(ctx context.Context) (*layout.Class, error) {
	const probe = "typedef @ forgemcp_type; char forgemcp_probe[sizeof(forgemcp_type)];"
	// The name of one of the file's own templates need not be qualified.
	template, _, _ := strings.Cut(c.Symbol, "<")
	name := strings.Join(append(remedy.ScopesOfClass(c.document, template), c.Symbol), "::")
	object, err := c.compileProbe(ctx, probe, name, c.layoutOptions()...)
	if object == nil || err != nil {
		return nil, err
	}
	types, err := c.readTypes(object)
	if err != nil {
		return nil, err
	}
	return types.Behind("forgemcp_type"), nil
}

func (c *inspection) readTypes(object []byte) (*layout.Types, error) {
	types, err := layout.Read(object)
	if err != nil {
		return nil, fault.New(errcode.Unsupported, "the compiler's object has no layouts that can be read: %v", err).
			WithHint("layouts are read from ELF objects for x86, ARM, RISC-V, PowerPC and MIPS")
	}
	return types, nil
}

func (c *inspection) describeClasses(classes ...*layout.Class) string {
	var texts, more []string
	for _, class := range classes {
		text := class.Describe(c.where(class.Path, class.Line))
		if slices.Contains(texts, text) {
			continue // A C struct often has a typedef of the same name.
		}
		if texts = append(texts, text); len(texts) > mostShown {
			more = append(more, bound.Text(class.Name, longestName))
		}
	}
	if texts = texts[:min(len(texts), mostShown)]; len(more) > 0 {
		texts = append(texts, fmt.Sprintf("%d more match: %s", len(more), bound.Few(more)))
	}
	return strings.Join(texts, "\n")
}

// listClasses puts those with the most padding first.
func listClasses(classes []*layout.Class) string {
	classes = slices.DeleteFunc(classes, func(class *layout.Class) bool { return class.Alias })
	if len(classes) == 0 {
		return "the file defines no class that the compiler has laid out; give a template with its arguments"
	}
	slices.SortStableFunc(classes, func(a, b *layout.Class) int { return cmp.Compare(b.Padding(), a.Padding()) })
	text := "give symbol or line for the members of one of these\npadding bytes line class\n"
	for _, class := range classes {
		text += fmt.Sprintln(class.Padding(), class.Size(), class.Line, bound.Text(class.Name, longestName))
	}
	return text
}
