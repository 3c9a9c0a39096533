package catalog

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/compdb"
)

// FlagMacros returns the macros that a compilation's command defines, with their values.
func (c *Catalog) FlagMacros(u *compdb.Unit) map[string]string {
	macros, known := c.graph.flagMacros[u.FlagsID()]
	if known {
		return macros
	}
	macros = map[string]string{}
	arguments := c.Project.Command(u.File, u).Arguments
	for i, argument := range arguments {
		if !strings.HasPrefix(argument, "-D") && !strings.HasPrefix(argument, "/D") {
			continue
		}
		definition := argument[2:]
		if definition == "" && i+1 < len(arguments) {
			definition = arguments[i+1]
		}
		name, value, _ := strings.Cut(definition, "=")
		name, _, _ = strings.Cut(name, "(")
		macros[name] = value
	}
	c.graph.flagMacros[u.FlagsID()] = macros
	return macros
}

// Units returns the build's compilations whose sources exist.
func (c *Catalog) Units() []*compdb.Unit { return c.graph.units[:c.graph.built] }

// GuessedReaders returns the compilations that are made up for the sources which the build leaves out, and may read a file.
func (c *Catalog) GuessedReaders(path string) (units []*compdb.Unit) {
	for _, n := range c.graph.readers[path] {
		if int(n) >= c.graph.built {
			units = append(units, c.graph.units[n])
		}
	}
	return units
}
