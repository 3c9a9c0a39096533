package compdb

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
)

// An option is one flag of a command. A flag that can take its value as a second
// word has it in value; any other is all in name. Those of MSVC that GCC also
// has go by GCC's names.
type option struct{ name, value string }

// A commandLine is a compiler's command, taken apart.
type commandLine struct {
	driver string
	msvc   bool
	// language is as for -x, and empty if Clang's tools cannot read the input.
	language string
	output   string
	// options lack the input, and all that only concerns what is written.
	options []option
}

// Flags that take a value, joined or as the next word. A name comes before any that it starts with.
var joinedOrSeparate = []string{
	"-I", "-D", "-U", "-F", "-B", "-L", "-MF", "-MT", "-MQ", "-MJ", "-isystem-after", "-isystem", "-iquote",
	"-idirafter", "-include-pch", "-include", "-imacros", "-isysroot", "-iprefix", "-iwithprefixbefore",
	"-iwithprefix", "-iwithsysroot", "-iframework", "-imultilib", "-ivfsoverlay", "-cxx-isystem", "-x", "-o",
}

// Flags that take a value, after "=" or as the next word.
var equalsOrSeparate = []string{
	"--sysroot", "--target", "-target", "--include", "--imacros", "--param", "--config", "--specs", "-specs", "--std",
	"-std", "-arch", "-Xclang", "-Xpreprocessor", "-Xassembler", "-Xlinker", "-Xanalyzer", "-Xcompiler", "-mllvm",
	"--serialize-diagnostics", "-aux-info", "-dumpbase", "-dumpdir", "-wrapper", "-ccbin", "-gencode", "-isystem",
}

var synonyms = map[string]string{
	"--include": "-include", "--imacros": "-imacros", "-target": "--target", "--std": "-std", "--specs": "-specs",
	"-cxx-isystem": "-isystem", "-isystem-after": "-idirafter",
}

// MSVC's flags that take a value, and GCC's names for them.
var msvcValued = []option{
	{"D", "-D"}, {"U", "-U"}, {"I", "-I"}, {"FI", "-include"}, {"external:I", "-isystem"}, {"imsvc", "-isystem"},
	{"Xclang", "-Xclang"}, {"sourceDependencies", "-MF"},
}

// parseCommandLine takes apart the words after the driver. file is the input.
func parseCommandLine(driver string, words []string, file string) commandLine {
	line := commandLine{driver: driver, msvc: isMSVCDriver(driver) || slices.Contains(words, "--driver-mode=cl")}
	if slices.Contains(words, "-cc1") {
		return line // a tool that records processes also saw the driver's own child
	}
	language := ""
	for _, o := range unwrap(splitOptions(words, line.msvc, file)) {
		switch name := o.name; {
		case name == "-o":
			line.output = o.value
		case name == "-x":
			language = o.value
		case name == "-c", name == "-S", name == "-E", strings.HasPrefix(name, "-M"):
		case strings.HasPrefix(name, "-fmodule-output"), strings.HasPrefix(name, "-fdeps-"):
		case strings.HasPrefix(name, "-fmodule-mapper"), strings.HasPrefix(name, "-frandom-seed"):
		default:
			line.options = append(line.options, o)
		}
	}
	line.language = languageOf(language, driver, file)
	return line
}

func splitOptions(words []string, msvc bool, file string) []option {
	options := make([]option, 0, len(words))
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		var o option
		var needsValue bool
		switch word := words[i]; {
		case strings.HasPrefix(word, "@"):
			o.name = "@" // a response file that is missing
			o.value = filepath.Ext(word)
		case len(word) < 2 || word == file:
			continue
		case msvc && word[1:] == "link":
			return options
		case msvc && (word[0] == '/' || word[0] == '-') && filepath.Base(word) != filepath.Base(file):
			o, needsValue = msvcOption(word)
		case word[0] == '-':
			o, needsValue = gnuOption(word)
		default:
			continue
		}
		if needsValue {
			if i++; i == len(words) {
				break
			}
			o.value = words[i]
		}
		if name, ok := synonyms[o.name]; ok {
			o.name = name
		}
		options = append(options, o)
	}
	return options
}

func gnuOption(word string) (o option, needsValue bool) {
	if strings.IndexByte("IDUWfO", word[1]) < 0 {
		name, value, joined := strings.Cut(word, "=")
		if slices.Contains(equalsOrSeparate, name) || strings.HasPrefix(name, "-Xarch_") {
			return option{name, value}, !joined
		}
	}
	for _, name := range joinedOrSeparate {
		if value, ok := strings.CutPrefix(word, name); ok {
			return option{name, value}, value == ""
		}
	}
	return option{name: word}, false
}

func msvcOption(word string) (o option, needsValue bool) {
	flag := word[1:]
	for _, known := range msvcValued {
		if value, ok := strings.CutPrefix(flag, known.name); ok {
			return option{known.value, value}, value == ""
		}
	}
	switch {
	case flag == "TP", strings.HasPrefix(flag, "Tp"):
		return option{"-x", "c++"}, false
	case flag == "TC", strings.HasPrefix(flag, "Tc"):
		return option{"-x", "c"}, false
	case strings.HasPrefix(flag, "Fo"):
		return option{"-o", strings.TrimPrefix(flag[2:], ":")}, flag == "Fo:"
	case flag == "c", strings.HasPrefix(flag, "Fd"), strings.HasPrefix(flag, "Fp"), strings.HasPrefix(flag, "clang:-M"):
		return option{name: "-c"}, false
	case strings.HasPrefix(flag, "-"),
		word[0] == '-' && strings.IndexByte("fm", flag[0]) >= 0 && !strings.Contains(flag, ":"),
		word[0] == '-' && len(flag) > 4 && flag[0] == 'W':
		return gnuOption(word) // clang-cl takes many of these
	}
	return option{name: "/" + flag}, false
}

// unwrap brings out the flags that are passed on to the preprocessor or Clang's front end.
// What it does not recognise is dropped, since such flags can load plugins.
func unwrap(options []option) []option {
	var passed []string
	kept := options[:0]
	for _, o := range options {
		if rest, ok := strings.CutPrefix(o.name, "-Wp,"); ok {
			passed = append(passed, strings.Split(rest, ",")...)
		} else if o.name == "-Xclang" || o.name == "-Xpreprocessor" {
			passed = append(passed, o.value)
		} else {
			kept = append(kept, o)
		}
	}
	for _, o := range splitOptions(passed, false, "") {
		if slices.Contains([]string{"-D", "-U", "-I", "-isystem", "-include", "-imacros", "-fopenmp"}, o.name) {
			kept = append(kept, o)
		}
	}
	return kept
}

// Languages, as -x names them.
const (
	langC      = "c"
	langCXX    = "c++"
	langModule = "c++-module"
	langObjC   = "objective-c"
	langObjCXX = "objective-c++"
	langCUDA   = "cuda"
)

// languageOf returns the language in which a driver compiles a file. given is the value of -x.
func languageOf(given, driver, file string) string {
	byName := languageOfName(file)
	switch given {
	case langC, langModule, langObjC, langObjCXX, langCUDA, "hip":
		return given
	case langCXX:
		if byName == langModule {
			return langModule
		}
		return given
	case "cu":
		return langCUDA
	case "", "none":
		if byName == langC && strings.Contains(programName(driver), "++") {
			return langCXX
		}
		return byName
	}
	return ""
}

// languageOfName returns the language of a source, and "" for any other file.
func languageOfName(file string) string {
	extension := filepath.Ext(file)
	switch strings.ToLower(extension) {
	case ".c":
		if extension == ".C" {
			return langCXX
		}
		return langC
	case ".cc", ".cp", ".cpp", ".cxx", ".c++":
		return langCXX
	case ".cppm", ".ccm", ".cxxm", ".c++m", ".ixx", ".mpp":
		return langModule
	case ".m":
		return langObjC
	case ".mm":
		return langObjCXX
	case ".cu":
		return langCUDA
	}
	return ""
}

// id is equal for command lines that differ only in their input and output.
func (c commandLine) id(dir string) string {
	words := append(make([]string, 0, 3+2*len(c.options)), dir, c.driver, c.language)
	for _, o := range c.options {
		words = append(words, o.name, o.value)
	}
	return digest(words...)
}

func digest(words ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return hex.EncodeToString(sum[:12])
}
