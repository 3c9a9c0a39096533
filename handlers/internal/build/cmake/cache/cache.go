// Package cache reads what CMake has stored about a build tree.
package cache

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
)

// FileName is the file that makes a folder a build tree.
const FileName = "CMakeCache.txt"

// A Cache maps variables to their values.
type Cache map[string]string

// Parse reads the text of a CMakeCache.txt, skipping lines that are no entries.
func Parse(data []byte) Cache {
	c := Cache{}
	for _, e := range Entries(data) {
		c[e.Name] = e.Value
	}
	return c
}

// An Entry is a variable with its type, such as BOOL or INTERNAL, and its description.
type Entry struct{ Name, Type, Value, Help string }

// Entries is Parse for a caller that needs the types.
func Entries(data []byte) (entries []Entry) {
	var comment string
	for line := range strings.Lines(string(data)) {
		line = strings.Trim(line, " \t\r\n")
		if text, ok := strings.CutPrefix(line, "//"); ok {
			comment += strings.ReplaceAll(text, `\n`, " ")
			continue
		}
		help := comment
		comment = ""
		if strings.HasPrefix(line, "#") {
			continue
		}
		var name string
		if quoted, ok := strings.CutPrefix(line, `"`); ok {
			name, line, _ = strings.Cut(quoted, `"`)
		} else if end := strings.IndexAny(line, ":="); end > 0 {
			name, line = line[:end], line[end:]
		}
		kind, value, ok := strings.Cut(line, "=")
		if !ok || name == "" {
			continue
		}
		// CMake quotes a value that ends in white space.
		if n := len(value); n >= 2 && value[0] == '\'' && value[n-1] == '\'' {
			value = value[1 : n-1]
		}
		entries = append(entries, Entry{name, strings.TrimPrefix(kind, ":"), value, help})
	}
	return entries
}

// IsTrue reports whether CMake's if() takes a constant as true.
func IsTrue(value string) bool {
	switch strings.ToUpper(value) {
	case "ON", "YES", "TRUE", "Y":
		return true
	}
	n, err := strconv.ParseFloat(value, 64)
	return err == nil && n != 0
}

// A Compiler is the one that a tree uses for a language.
type Compiler struct{ Path, ID, Version string }

// Compiler returns the compiler that CMake identified for a language such as
// CXX, in the tree at dir. It is zero if there is none. The cache's own entry
// will not do: a toolchain file leaves none, and a failed configure a wrong one.
func (c Cache) Compiler(dir, language string) Compiler {
	version := c["CMAKE_CACHE_MAJOR_VERSION"] + "." + c["CMAKE_CACHE_MINOR_VERSION"] + "." +
		c["CMAKE_CACHE_PATCH_VERSION"]
	folders, _ := os.ReadDir(filepath.Join(dir, "CMakeFiles"))
	for _, folder := range folders {
		// A pre-release or a vendor's build has a suffix.
		if folder.Name() != version && !strings.HasPrefix(folder.Name(), version+"-") {
			continue
		}
		data, err := treefile.Read(filepath.Join(dir, "CMakeFiles", folder.Name(), "CMake"+language+"Compiler.cmake"))
		if err != nil {
			continue
		}
		setting := func(suffix string) string {
			_, rest, _ := strings.Cut(string(data), "set(CMAKE_"+language+"_COMPILER"+suffix+` "`)
			value, _, _ := strings.Cut(rest, `"`)
			return value
		}
		if path := setting(""); filepath.IsAbs(path) {
			return Compiler{path, setting("_ID"), setting("_VERSION")}
		}
	}
	return Compiler{}
}
