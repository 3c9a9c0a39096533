package compdb

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// BuiltWithItsFlags reports whether a unit's object was made by the command that the
// unit has now. CMake rewrites the database whenever it runs, so that file's date is not enough.
func (p *Project) BuiltWithItsFlags(u *Unit) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	object := stampOf(u.object)
	if !object.exists {
		return false
	}
	if object.modified > p.database.stamp.modified {
		return true
	}
	// CMake's Makefiles keep a target's flags in a file that is written only when they change.
	if target, _, ok := strings.Cut(u.object, ".dir"+string(filepath.Separator)); ok {
		if flags := stampOf(filepath.Join(target+".dir", "flags.make")); flags.exists {
			return object.modified > flags.modified
		}
	}
	if log := filepath.Join(p.buildTree(), ".ninja_log"); p.logged == nil || !p.ninjaLog.holds(log) {
		p.ninjaLog, p.logged = stampOf(log), loggedCommands(log, p.database.path)
	}
	return p.logged[u.object]
}

// loggedCommands returns the objects that Ninja last made with the command that a database of CMake's has for them.
// It knows the hash of Ninja before 1.13.
func loggedCommands(log, database string) map[string]bool {
	hashes, same := map[string]uint64{}, map[string]bool{}
	eachLine(log, func(line string) {
		if fields := strings.Split(line, "\t"); len(fields) == 5 {
			hashes[fields[3]], _ = strconv.ParseUint(fields[4], 16, 64)
		}
	})
	file, err := os.Open(database)
	if err != nil {
		return same
	}
	defer file.Close()
	_ = decode(file, func(e entry) error {
		if parts := cmakeCommand.Get().FindStringSubmatch(e.Command); parts != nil {
			driver, defines, flags, object, source := parts[1], parts[2], parts[3], parts[4], parts[5]
			// Ninja's command also asks for a dependency file, and has a space for each list of flags that is empty.
			end := " -MD -MT " + object + " -MF " + object + ".d -o " + object + " -c " + source
			for spaces := range 3 * 2 * 2 {
				command := driver + "  "[:spaces%3] + defines + " "[:spaces/3%2] + flags + " "[:spaces/6] + end
				if name := strings.Trim(object, `"`); murmurHash64A([]byte(command)) == hashes[name] {
					same[hostfs.Abs(filepath.Dir(log), name)] = true
				}
			}
		}
		return nil
	})
	return same
}

var cmakeCommand = lazy.Regexp(`^(\S+)((?: -D\S+)*)(.*) -o (.+) -c (.+)$`)

func murmurHash64A(data []byte) uint64 {
	const seed, m, r = 0xDECAFBADDECAFBAD, 0xc6a4a7935bd1e995, 47
	h := seed ^ uint64(len(data))*m
	for ; len(data) >= 8; data = data[8:] {
		k := binary.LittleEndian.Uint64(data) * m
		h = (h ^ (k^k>>r)*m) * m
	}
	if len(data) > 0 {
		var rest [8]byte
		copy(rest[:], data)
		h = (h ^ binary.LittleEndian.Uint64(rest[:])) * m
	}
	h = (h ^ h>>r) * m
	return h ^ h>>r
}
