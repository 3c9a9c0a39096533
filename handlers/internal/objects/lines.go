package objects

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

var errNoLines = errors.New("no line tables; compile with -g")

// debugInfo is an object's DWARF data, with its line tables read.
type debugInfo struct {
	*dwarf.Data
	units    []unit
	rows     []row // By address.
	paths    []string
	pathIDs  map[string]int32
	lines    map[[2]int32]bool // The path and line of each row, made on first use.
	features features
	complete bool // Every direct call of the source is recorded.
}

// unit is a compilation unit.
type unit struct {
	offset dwarf.Offset
	paths  []string // By the unit's own file numbers.
}

// row says that the code from its address to that of the next row comes from one place.
type row struct {
	address            uint64
	path, line, column int32 // The line is 0 for code that belongs to no line.
	end                bool  // The row only ends a sequence.
}

func readDebugInfo(m *image) (*debugInfo, error) {
	sections := map[string][]byte{}
	later := []string{"addr", "line_str", "str_offsets", "rnglists"}
	for _, name := range append(later, "abbrev", "info", "line", "ranges", "str") {
		var err error
		if sections[name], err = m.debugSection(name); err != nil {
			return nil, err
		}
	}
	if len(sections["info"]) == 0 || len(sections["line"]) == 0 {
		return nil, errNoLines
	}
	data, err := dwarf.New(sections["abbrev"], nil, nil, sections["info"], sections["line"], nil,
		sections["ranges"], sections["str"])
	if err != nil {
		return nil, err
	}
	for _, name := range later {
		if err := data.AddSection(".debug_"+name, sections[name]); err != nil {
			return nil, err
		}
	}

	d := &debugInfo{Data: data, pathIDs: map[string]int32{}, features: readFeatures(sections["abbrev"]), complete: true}
	for _, offset := range unitOffsets(sections["info"]) {
		reader := data.Reader()
		reader.Seek(offset)
		entry, err := reader.Next()
		if err != nil {
			return nil, err
		}
		if entry == nil || entry.Tag == dwarf.TagTypeUnit {
			continue
		}
		if err := d.readUnit(entry, sections["line"]); err != nil {
			return nil, err
		}
		d.complete = d.complete && d.recordsEveryCall(m, entry)
	}
	if len(d.units) == 0 {
		return nil, errNoLines
	}
	slices.SortStableFunc(d.rows, func(a, b row) int {
		if a.address != b.address || a.end == b.end {
			return cmp.Compare(a.address, b.address)
		}
		if a.end { // A sequence may start where another ends.
			return -1
		}
		return 1
	})
	return d, nil
}

func (d *debugInfo) readUnit(entry *dwarf.Entry, lineSection []byte) error {
	offset, ok := entry.Val(dwarf.AttrStmtList).(int64)
	if !ok {
		return nil
	}
	if !plausibleLineHeader(lineSection[offset:]) {
		return errDamaged
	}
	reader, err := d.LineReader(entry)
	if err != nil {
		return err
	}
	directory := text(entry, dwarf.AttrCompDir)
	// In DWARF 5 Clang may list the unit's source by its absolute path, to which debug/dwarf joins the directory
	// anyway.
	if source := text(entry, dwarf.AttrName); path.IsAbs(source) {
		for _, file := range reader.Files() {
			if file != nil && file.Name == path.Join(directory, source) {
				file.Name = source
			}
		}
	}
	ids := map[*dwarf.LineFile]int32{}
	var line dwarf.LineEntry
	for {
		if err := reader.Next(&line); err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if line.EndSequence || line.File == nil {
			// A row at the very end of a sequence covers no code.
			for n := len(d.rows); line.EndSequence && n > 0 && d.rows[n-1].address == line.Address; n-- {
				d.rows = d.rows[:n-1]
			}
			d.rows = append(d.rows, row{address: line.Address, end: line.EndSequence})
			continue
		}
		id, known := ids[line.File]
		if !known {
			name := hostfs.Abs(directory, line.File.Name)
			if !filepath.IsAbs(name) {
				return fmt.Errorf("only a relative path is recorded for %s; compile without a prefix map", name)
			}
			id = d.pathID(name)
			ids[line.File] = id
		}
		d.rows = append(d.rows, row{line.Address, id, int32(line.Line), int32(line.Column), false})
	}
	u := unit{offset: entry.Offset, paths: make([]string, len(reader.Files()))}
	for i, file := range reader.Files() {
		if file != nil {
			u.paths[i] = hostfs.Abs(directory, file.Name)
		}
	}
	d.units = append(d.units, u)
	return nil
}

func (d *debugInfo) pathID(path string) int32 {
	id, known := d.pathIDs[path]
	if !known {
		id = int32(len(d.paths))
		d.pathIDs[path], d.paths = id, append(d.paths, path)
	}
	return id
}

func text(entry *dwarf.Entry, attribute dwarf.Attr) string {
	value, _ := entry.Val(attribute).(string)
	return value
}

// recordsEveryCall reports whether a unit was compiled without optimization, which removes calls without a trace, and
// whether its places can be believed.
func (d *debugInfo) recordsEveryCall(m *image, entry *dwarf.Entry) bool {
	producer := text(entry, dwarf.AttrProducer)
	if producer == "" { // The rest is in a .dwo file.
		return false
	}
	if d.features.inlinedCalls && !d.features.types { // With -g1, an inlined function has no scope.
		return false
	}
	if _, err := os.Stat(hostfs.Abs(text(entry, dwarf.AttrCompDir), text(entry, dwarf.AttrName))); err != nil {
		return false
	}
	if !strings.HasPrefix(producer, "GNU ") {
		return !d.features.callSites // Clang describes call sites only when it optimizes.
	}
	if i := strings.LastIndex(producer, " -O"); i >= 0 {
		return strings.HasPrefix(producer[i:], " -O0")
	}
	// GCC may have been told not to record its options. It writes location lists only when it optimizes.
	return strings.Contains(producer, " -g") || m.Section(".debug_loclists") == nil && m.Section(".debug_loc") == nil
}

// rowAt returns the index of the last row at or before an address, or -1.
func (d *debugInfo) rowAt(address uint64) int {
	return sort.Search(len(d.rows), func(i int) bool { return d.rows[i].address > address }) - 1
}

// placeOf returns the place of an instruction in a function, which may be nil. Clang gives no line to some code, such
// as that which registers a global's destructor; that gets the nearest line of the function.
func (d *debugInfo) placeOf(address uint64, function *symbol) Place {
	at := d.rowAt(address)
	if at < 0 || d.rows[at].end {
		return Place{}
	}
	if function == nil {
		return d.place(d.rows[at])
	}
	for i := at; i >= 0 && d.rows[i].address >= function.address; i-- {
		if d.rows[i].line != 0 {
			return d.place(d.rows[i])
		}
	}
	return d.startOf(function)
}

// startOf returns the first place that a function's code has.
func (d *debugInfo) startOf(function *symbol) Place {
	end := function.address + max(function.size, 1)
	for i := d.rowAt(function.address-1) + 1; i < len(d.rows) && d.rows[i].address < end; i++ {
		if d.rows[i].line != 0 {
			return d.place(d.rows[i])
		}
	}
	return Place{}
}

func (d *debugInfo) place(r row) Place {
	if r.line == 0 {
		return Place{}
	}
	return Place{d.paths[r.path], int(r.line), int(r.column)}
}

func (d *debugInfo) hasCode(path string, line int) bool {
	id, known := d.pathIDs[path]
	if !known || line < 1 {
		return false
	}
	if d.lines == nil {
		d.lines = map[[2]int32]bool{}
		for _, r := range d.rows {
			d.lines[[2]int32{r.path, r.line}] = true
		}
	}
	return d.lines[[2]int32{id, int32(line)}]
}
