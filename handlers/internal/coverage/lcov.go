package coverage

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// parseLcov reads what llvm-cov exports. Each file has the path that the text gives it.
func parseLcov(data string) (files []*File) {
	var f *File
	var starts map[string]int
	for line := range strings.Lines(data) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ":")
		if key == "SF" {
			f, starts = newFile(value), map[string]int{}
			files = append(files, f)
		}
		first, second, _ := strings.Cut(value, ",")
		number, err := strconv.ParseUint(first, 10, 64)
		if f == nil || err != nil {
			continue
		}
		switch isLine := number > 0 && number < 1<<31; {
		case key == "FN" && isLine:
			starts[second] = int(number)
		case key == "FNDA" && starts[second] > 0:
			// The name of a static function follows that of its source.
			f.addFunction(starts[second], second[strings.LastIndexAny(second, ":;")+1:], plausible(number))
		case key == "DA" && isLine:
			count, _ := strconv.ParseUint(second, 10, 64)
			f.Lines[int(number)] += plausible(count)
		}
	}
	return files
}

// plausible takes a negative count for zero. Counts are differences of counters, which a crash leaves out of step.
func plausible(count uint64) uint64 { return uint64(max(int64(count), 0)) }

// formatLcov returns a tracefile, as genhtml and others read it. abs gives the path under which it has a file.
func formatLcov(files []*File, abs func(string) string) (out []byte) {
	for _, f := range files {
		totals, lines := f.Totals(), f.Lines
		if !f.Compiled() {
			lines = map[int]uint64{}
			for _, line := range f.uncompiled {
				lines[line] = 0
			}
		}
		out = fmt.Appendf(out, "SF:%s\n", abs(f.Path))
		starts := slices.Sorted(maps.Keys(f.functions))
		for _, line := range starts {
			out = fmt.Appendf(out, "FN:%d,%s\n", line, f.functions[line].symbol)
		}
		for _, line := range starts {
			out = fmt.Appendf(out, "FNDA:%d,%s\n", f.functions[line].calls, f.functions[line].symbol)
		}
		out = fmt.Appendf(out, "FNF:%d\nFNH:%d\n", totals.Functions, totals.FunctionsCovered)
		for _, line := range slices.Sorted(maps.Keys(lines)) {
			out = fmt.Appendf(out, "DA:%d,%d\n", line, lines[line])
		}
		out = fmt.Appendf(out, "LF:%d\nLH:%d\nend_of_record\n", totals.Lines, totals.Covered)
	}
	return out
}
