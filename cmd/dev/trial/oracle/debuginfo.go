package oracle

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"io"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A definition is what the debug information says of one compiled function.
type definition struct {
	position
	// name and scopes still have their template arguments.
	name                                  string
	scopes                                []string
	member, virtual, external, artificial bool
}

// A position has an absolute path, and a column that counts bytes.
type position struct {
	file         string
	line, column int
}

type lineRow struct {
	address uint64
	position
}

// A unit is the debug information of one object.
type unit struct {
	definitions map[uint64]definition // by address
	rows        []lineRow             // in order of address
	files       []string              // those that have code or declarations in it
}

// lineAt returns the source position of the instruction that holds an address.
func (u unit) lineAt(address uint64) position {
	after, _ := slices.BinarySearchFunc(u.rows, address+1, func(row lineRow, address uint64) int {
		return cmp.Compare(row.address, address)
	})
	if after == 0 || u.rows[after-1].address>>32 != address>>32 {
		return position{}
	}
	return u.rows[after-1].position
}

// A subprogram is a function's entry, with the namespaces and classes around it.
type subprogram struct {
	*dwarf.Entry
	parents []*dwarf.Entry
}

func readUnit(info *dwarf.Data) (unit, error) {
	u := unit{definitions: map[uint64]definition{}}
	entries := info.Reader()
	root, err := entries.Next()
	if root == nil {
		return u, err
	}
	lines, err := info.LineReader(root)
	if lines == nil {
		return u, err
	}
	directory, _ := root.Val(dwarf.AttrCompDir).(string)
	paths := map[*dwarf.LineFile]string{}
	pathOf := func(file *dwarf.LineFile) string {
		if file != nil && paths[file] == "" {
			paths[file] = hostfs.Abs(directory, file.Name)
		}
		return paths[file]
	}
	for {
		var row dwarf.LineEntry
		if err := lines.Next(&row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return u, err
		}
		if !row.EndSequence {
			u.rows = append(u.rows, lineRow{row.Address, position{pathOf(row.File), row.Line, row.Column}})
		}
	}
	slices.SortStableFunc(u.rows, func(a, b lineRow) int { return cmp.Compare(a.address, b.address) })

	for _, file := range lines.Files() {
		// The table also has names such as <built-in>.
		if path := pathOf(file); path != "" && !strings.HasSuffix(path, ">") && !slices.Contains(u.files, path) {
			u.files = append(u.files, path)
		}
	}

	subprograms, err := readSubprograms(entries)
	for _, s := range subprograms {
		if address, compiled := s.Val(dwarf.AttrLowpc).(uint64); compiled {
			d, file := describe(s, subprograms)
			if files := lines.Files(); file < len(files) {
				d.file = pathOf(files[file])
			}
			u.definitions[address] = d
		}
	}
	return u, err
}

// readSubprograms leaves out what is declared inside a function, such as a lambda.
func readSubprograms(entries *dwarf.Reader) (map[dwarf.Offset]subprogram, error) {
	found := map[dwarf.Offset]subprogram{}
	var parents []*dwarf.Entry
	for {
		entry, err := entries.Next()
		if entry == nil {
			return found, err
		}
		switch entry.Tag {
		case 0:
			parents = parents[:max(0, len(parents)-1)]
		case dwarf.TagNamespace, dwarf.TagClassType, dwarf.TagStructType, dwarf.TagUnionType:
			if entry.Children {
				parents = append(slices.Clip(parents), entry)
			}
		case dwarf.TagSubprogram:
			found[entry.Offset] = subprogram{entry, parents}
			entries.SkipChildren()
		default:
			entries.SkipChildren()
		}
	}
}

// describe gathers a function's attributes. Each that a definition lacks is that of the declaration it points to.
func describe(s subprogram, all map[dwarf.Offset]subprogram) (d definition, file int) {
	values := map[dwarf.Attr]any{}
	var parents []*dwarf.Entry
	for found := true; found; {
		for _, field := range s.Field {
			if values[field.Attr] == nil {
				values[field.Attr] = field.Val
			}
		}
		parents = s.parents
		next, _ := cmp.Or(s.Val(dwarf.AttrAbstractOrigin), s.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		s, found = all[next]
	}
	number := func(attr dwarf.Attr) int {
		n, _ := values[attr].(int64)
		return int(n)
	}
	d.name, _ = values[dwarf.AttrName].(string)
	d.line, d.column = number(dwarf.AttrDeclLine), number(dwarf.AttrDeclColumn)
	d.virtual = number(dwarf.AttrVirtuality) != 0
	d.external, d.artificial = values[dwarf.AttrExternal] == true, values[dwarf.AttrArtificial] == true
	for _, parent := range parents {
		d.member = parent.Tag != dwarf.TagNamespace
		// Nobody writes the name of an inline namespace.
		name, _ := parent.Val(dwarf.AttrName).(string)
		if name != "" && parent.Val(dwarf.AttrExportSymbols) != true {
			d.scopes = append(d.scopes, name)
		}
	}
	return d, number(dwarf.AttrDeclFile)
}

func withoutTemplateArguments(name string) string {
	name, _, _ = strings.Cut(name, "<")
	return name
}
