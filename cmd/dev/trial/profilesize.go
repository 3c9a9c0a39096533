package trial

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type sizeAnswer struct {
	Text     int `json:"text_bytes"`
	Data     int `json:"data_bytes"`
	BSS      int `json:"bss_bytes"`
	Sections []struct {
		Name  string
		Bytes int
	}
	Symbols []sizedSymbol
}

type sizedSymbol struct {
	Name, Path             string
	Bytes, Instances, Line int
}

// checkSize holds profile__size to size and nm, on the largest programs and shared libraries.
func (r *run) checkSize(ctx context.Context) error {
	return r.withBothCompilers(ctx, func(r *run, compiler string) error {
		const mostBinaries = 3
		binaries := linkedFiles(r.tree())
		if len(binaries) == 0 {
			return errors.New("the build has linked nothing")
		}
		var t sizeTally
		for _, binary := range binaries[:min(len(binaries), mostBinaries)] {
			if err := t.check(ctx, r, binary); err != nil {
				return err
			}
		}
		r.report(fmt.Sprintf("%s: %d symbols, %d of them templates; %d lines, "+
			"%d of them also without debug information; answers up to %d bytes; %d wrong", compiler, t.symbols,
			t.templates, t.lines, t.linesByText, t.longest, len(t.wrong)),
			t.wrong...)
		if len(t.wrong) > 0 || t.lines == 0 || t.longest > 4<<10 {
			return fmt.Errorf("with %s, sizes are wrong, have no lines or are too long", compiler)
		}
		return nil
	})
}

// linkedFiles returns the programs and shared libraries below a folder, largest first.
func linkedFiles(dir string) (files []string) {
	sizes := map[string]int64{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || slices.Contains([]string{"CMakeFiles", "meson-private"}, entry.Name()) {
			return fs.SkipDir
		}
		if info, _ := entry.Info(); info != nil && info.Mode().IsRegular() {
			if f, err := elf.Open(path); err == nil {
				if f.Close(); f.Type != elf.ET_REL {
					files, sizes[path] = append(files, path), info.Size()
				}
			}
		}
		return nil
	})
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	return files
}

type sizeTally struct {
	symbols, templates, lines, linesByText, longest int
	wrong                                           []string
}

func (t *sizeTally) check(ctx context.Context, r *run, binary string) error {
	rel, _ := filepath.Rel(r.workspace(), binary)
	fail := func(format string, args ...any) { t.wrong = append(t.wrong, rel+": "+fmt.Sprintf(format, args...)) }
	var ours, bare sizeAnswer
	length, err := r.wholeAnswer(ctx, "profile__size", arguments{"target": rel}, &ours)
	if err != nil {
		return err
	}
	t.longest = max(t.longest, length)
	totals, err1 := output(ctx, "", "size", binary)
	sections, err2 := output(ctx, "", "size", "-A", binary)
	theirs, err3 := readNm(ctx, binary)
	err4 := execute(ctx, r.workspace(), "objcopy", "--strip-debug", binary, "without-debug")
	_, err5 := r.wholeAnswer(ctx, "profile__size", arguments{"target": "without-debug"}, &bare)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	if have := fmt.Sprint(ours.Text, ours.Data, ours.BSS); have != strings.Join(strings.Fields(totals)[6:9], " ") {
		fail("the totals are %s, but size says %s", have, totals)
	}
	for _, s := range ours.Sections {
		row := regexp.MustCompile(fmt.Sprintf(`(?m)^%s +%d `, regexp.QuoteMeta(s.Name), s.Bytes))
		if !strings.HasPrefix(s.Name, "(") && !row.MatchString(sections) {
			fail("size does not give %s %d bytes", s.Name, s.Bytes)
		}
	}
	sums, largest := map[string]int{}, 0
	for _, s := range theirs {
		sums[s.Name], largest = sums[s.Name]+s.Bytes*s.Instances, max(largest, s.Bytes)
	}
	if len(ours.Symbols) == 0 || ours.Symbols[0].Bytes < largest {
		fail("the largest symbol, of %d bytes, is not first", largest)
	}
	for _, s := range ours.Symbols {
		name := comparableName(s.Name)
		isSame := func(other sizedSymbol) bool { return other.Name == name && other.Bytes == s.Bytes }
		if t.symbols++; s.Instances > 0 {
			t.templates++
		}
		// Overloads and the variants of a destructor share a name.
		if (s.Instances == 0 || sums[name] != s.Bytes) && !slices.ContainsFunc(theirs, isSame) &&
			!isSumOfSome(theirs, name, s.Bytes) {
			fail("%s has %d bytes, which nm's do not add up to", s.Name, s.Bytes)
		}
		if s.Line == 0 {
			continue
		}
		t.lines++
		text, _ := os.ReadFile(filepath.Join(r.workspace(), s.Path))
		lines, word := strings.Split(string(text), "\n"), name[strings.LastIndexAny(name, ":.")+1:]
		if (s.Line > len(lines) || !strings.Contains(strings.ReplaceAll(lines[s.Line-1], " ", ""), word)) &&
			!slices.ContainsFunc(theirs, func(o sizedSymbol) bool { return o.Name == name && o.Line == s.Line }) {
			fail("%s is not at %s:%d", s.Name, s.Path, s.Line)
		}
		matches := slices.DeleteFunc(slices.Clone(bare.Symbols), func(o sizedSymbol) bool {
			return o.Name != s.Name || o.Bytes != s.Bytes || o.Line == 0
		})
		if slices.Contains(matches, s) {
			t.linesByText++
		} else if len(matches) > 0 {
			fail("without debug information, %s moves from %s:%d to %s:%d", s.Name, s.Path, s.Line, matches[0].Path,
				matches[0].Line)
		}
	}
	return nil
}

// isSumOfSome reports whether some of the symbols of a name add up to a size.
func isSumOfSome(symbols []sizedSymbol, name string, bytes int) bool {
	const mostNamesakes = 6
	sums := []int{0}
	for _, s := range symbols {
		if s.Name != name {
			continue
		}
		if len(sums) == 1<<mostNamesakes {
			return false // So many would add up to anything.
		}
		for _, sum := range sums {
			sums = append(sums, sum+s.Bytes)
		}
	}
	return slices.Contains(sums, bytes)
}

// readNm returns a binary's symbols under their comparable names. Aliases of one name count once.
func readNm(ctx context.Context, binary string) (symbols []sizedSymbol, err error) {
	table, err := output(ctx, "", "nm", "--defined-only", "-S", "-C", "-l", binary)
	seen := map[string]bool{}
	row := regexp.MustCompile(`(?m)^(\w{16}) (\w{16}) \w ([^\t\n]+)(?:\t.*:(\d+).*)?$`)
	for _, m := range row.FindAllStringSubmatch(table, -1) {
		bytes, _ := strconv.ParseInt(m[2], 16, 64)
		line, _ := strconv.Atoi(m[4])
		if name := comparableName(m[3]); !seen[m[1]+name] {
			s := sizedSymbol{Name: name, Bytes: int(bytes), Line: line}
			if head, _, _ := strings.Cut(strings.ReplaceAll(m[3], "(anon", ""), "("); strings.Contains(head, ">") {
				s.Instances = 1
			}
			seen[m[1]+name], symbols = true, append(symbols, s)
		}
	}
	return symbols, err
}

// comparableName leaves the scopes and the name, without types, parameters, arguments or the compiler's suffixes.
func comparableName(name string) string {
	name = regexp.MustCompile(`\(anonymous namespace\)::|__cxx11::|\[abi:\w+\]|\.\d+$|@.*|decltype ?`).
		ReplaceAllString(name, "")
	name = regexp.MustCompile(`operator(\(\)|[^\w\s(]+| [\w:* ]+)`).ReplaceAllString(name, "operator")
	for inner := regexp.MustCompile(` ?(<[^<>()]*>|\([^()]*\)( const)?( &&?)?)`); inner.MatchString(name); {
		name = inner.ReplaceAllString(name, "")
	}
	if kind, class, ok := strings.Cut(name, " for "); ok {
		return strings.ReplaceAll(kind, " ", "") + "." + class
	}
	return strings.TrimLeft(name[strings.LastIndexByte(name, ' ')+1:], "*&")
}

// output returns what a program prints, which must succeed.
func output(ctx context.Context, dir string, words ...string) (string, error) {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = dir
	text, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", words[0], err, exit.Stderr)
	}
	return string(text), err
}
