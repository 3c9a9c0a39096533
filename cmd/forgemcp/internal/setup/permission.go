package setup

import (
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A permission is how a client is told to run the tools without asking a person.
type permission struct {
	// command is the client's unattended run, which refuses the tools without it.
	command string
	// settings belong in the entry, unless there is a file. In that JSON file, each adds to a list.
	settings []setting
	file     string
	// byHand is all that can be said of a client that has no such settings in the project.
	byHand string
}

// advice tells the user how to give the permission.
func (p permission) advice() string {
	if p.byHand != "" {
		return p.byHand
	}
	var settings []string
	for _, s := range p.settings {
		settings = append(settings, strings.Join(s.path, ".")+" = "+literal(s.value))
	}
	place := "the entry"
	if p.file != "" {
		place = p.file
	}
	return fmt.Sprintf("Unattended runs (`%s`) cannot build or test until the tools are allowed. "+
		"They run the project's code, outside the client's sandbox.\n"+
		"To allow them, run this with --write --allow-tools, which puts %s in %s.",
		p.command, strings.Join(settings, " and "), place)
}

// inEntry returns the settings that the entry needs, or else the advice that the user does.
func (p permission) inEntry(entry map[string]any, wanted bool) (settings []setting, advice []string) {
	lacks := func(s setting) bool { return !same(get(entry, s.path...), s.value) }
	switch {
	case p.file != "":
		return nil, nil
	case p.byHand != "" || !wanted && slices.ContainsFunc(p.settings, lacks):
		return nil, []string{p.advice()}
	case wanted && slices.ContainsFunc(p.settings, lacks):
		return p.settings, []string{"The entry allows the tools for everyone who uses this file."}
	}
	return nil, nil
}

// addTo returns the permission's file with its items in their lists.
func (p permission) addTo(old *workfs.File) ([]byte, error) {
	values, err := jsonSyntax{}.decode(old.Text)
	var settings []setting
	for _, s := range p.settings {
		items, isList := texts(get(values, s.path...))
		if !isList {
			err = fmt.Errorf("its %q is not a list of strings", strings.Join(s.path, "."))
		}
		settings = append(settings, setting{s.path, appendMissing(items, s.value.([]string)...)})
	}
	var raw []byte
	if err == nil {
		raw, err = apply(jsonSyntax{}, old.Document, values, settings)
	}
	if err != nil {
		return nil, fault.New(errcode.InvalidArguments, "%s was left as it is: %v", p.file, err).
			WithHint("correct the file, or run setup without --allow-tools")
	}
	return raw, nil
}

// isInFile reports whether the permission's file already gives it.
func (p permission) isInFile(files *workfs.FS) bool {
	file, err := files.Read(p.file)
	if err != nil {
		return false
	}
	raw, err := p.addTo(file)
	return err == nil && slices.Equal(raw, file.Raw)
}
