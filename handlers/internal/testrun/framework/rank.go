package framework

import (
	"slices"
	"strings"
)

// A rank says how likely a line is to tell why a program failed.
type rank int

const (
	plain      rank = iota
	complains       // It has a word such as "error", which passing programs print too.
	namesPlace      // It names a line of a source file.
	saysFailed
	ranks
)

var sourceExtensions = []string{"c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "ipp", "m", "mm"}

// rankOf judges a line by its words. It sees every line of every test, and regular expressions are too slow for that.
func rankOf(line string) rank {
	if HasCrashWords(line) && crashNotice.Get().MatchString(line) {
		return saysFailed
	}
	line = strings.ToLower(line)
	says, complaint := strings.Contains(line, "✗") || strings.Contains(line, "❌"), strings.Contains(line, "!=")
	var hasPlace, chatter bool
	var first, previous string
	for start, end := nextWord(line, 0); start < len(line); start, end = nextWord(line, end) {
		switch word := line[start:end]; word {
		case "fail", "fails", "failed", "failure", "failures":
			says = says || previous != "expected" && !countsNone(line[:start], line[end:])
		case "fatal", "panic", "assert", "assertion":
			says = true
		case "ok":
			says = says || previous == "not"
		case "error", "errors":
			complaint = complaint || !countsNone(line[:start], line[end:])
		case "expected", "unexpected", "mismatch", "wrong", "want", "wanted", "exception", "differ", "differs":
			complaint = true
		case "info", "debug", "trace", "note", "warn", "warning":
			// A logger puts its level near the start, and outside a path.
			chatter = chatter || !says && !hasPlace && !strings.HasSuffix(line[:start], "/") &&
				!strings.HasPrefix(line[end:], "/") && !strings.HasPrefix(line[end:], ".")
		default:
			hasPlace = hasPlace || start > 0 && line[start-1] == '.' && slices.Contains(sourceExtensions, word) &&
				startsLineNumber(line[end:])
		}
		if previous = line[start:end]; first == "" {
			first = previous
		}
	}
	switch {
	case isPassWord(first) && (!says || first != "passed"), isPassWord(previous) && !says:
		return plain
	case (says || hasPlace && complaint) && !chatter:
		return saysFailed
	case hasPlace && !chatter:
		return namesPlace
	case says || complaint:
		return complains
	}
	return plain
}

// nextWord returns the bounds of the first word of a line in lower case, from an offset on.
func nextWord(line string, from int) (start, end int) {
	inWord := func(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '_' }
	for start = from; start < len(line) && !inWord(line[start]); start++ {
	}
	for end = start; end < len(line) && inWord(line[end]); end++ {
	}
	return start, end
}

func isPassWord(word string) bool {
	return slices.Contains([]string{"pass", "passed", "ok", "success", "skip", "skipped"}, word)
}

// countsNone reports whether the text around a word makes it a count of zero, as in "5 passed, 0 failed" or "Fail 0".
func countsNone(before, after string) bool {
	before = strings.TrimSuffix(strings.TrimSuffix(before, "tests "), " ")
	if rest, ok := strings.CutSuffix(before, "0"); ok {
		rest = strings.TrimSuffix(rest, " ")
		if rest == "" || strings.ContainsAny(rest[len(rest)-1:], ",;|([") || strings.HasSuffix(rest, "passed") {
			return true
		}
	}
	rest, zero := strings.CutPrefix(strings.TrimLeft(after, " :="), "0")
	return before == "no" || strings.HasSuffix(before, " no") ||
		zero && (rest == "" || strings.ContainsAny(rest[:1], ",;)"))
}

// startsLineNumber reports whether what follows a file's name is ":12", "(12" or ", line 12".
func startsLineNumber(text string) bool {
	number := strings.TrimPrefix(strings.TrimLeft(text, `:(", `), "line ")
	return len(number) < len(text) && number != "" && '0' <= number[0] && number[0] <= '9'
}

// TellsOfFailure reports whether a line may say why a program failed. A shell's notice of a crash does not.
func TellsOfFailure(line string) bool {
	return rankOf(line) != plain && !crashNotice.Get().MatchString(line)
}

// TellsOfSuccess reports whether a line says that something passed, and that nothing failed.
func TellsOfSuccess(line string) bool {
	lower := strings.ToLower(line)
	for start, end := nextWord(lower, 0); start < len(lower); start, end = nextWord(lower, end) {
		if isPassWord(lower[start:end]) {
			return rankOf(line) == plain
		}
	}
	return false
}
