package mcptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Want fails the test unless the result contains the pattern; see Contains.
// The pattern may name only fields of the tool's output schema.
func (a Answer) Want(pattern string) Answer {
	a.t.Helper()
	if err := cmp.Or(checkFields(a.schema, pattern), Contains(a.Text, pattern)); err != nil {
		a.t.Fatalf("%v\nin %s", err, a.Text)
	}
	return a
}

// Decode unmarshals the result, as a rule into its type from gen/api.
func (a Answer) Decode(into any) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.Text), into); err != nil {
		a.t.Fatalf("%v\nin %s", err, a.Text)
	}
}

// Get returns the result's value at a path such as "changes.0.sha256", or nil.
func (a Answer) Get(path string) (value any) {
	json.Unmarshal([]byte(a.Text), &value)
	for step := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		items, _ := value.([]any)
		value = object[step]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		}
	}
	return value
}

// Contains says where a JSON text first departs from a JSON pattern. In the pattern:
//
//   - an object needs only the members that it names, and null means absent;
//   - a list needs exactly its items, in order, and "..." stands for any number of others;
//   - a string that starts with "~" is a regular expression to be found in the value.
func Contains(text, pattern string) error {
	var got, want any
	if err := json.Unmarshal([]byte(pattern), &want); err != nil {
		panic(fmt.Sprintf("the pattern %s is not JSON: %v", pattern, err))
	}
	if err := json.Unmarshal([]byte(text), &got); err != nil {
		return err
	}
	return match("result", got, want)
}

func match(path string, got, want any) error {
	matches := false
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, member := range want {
			if err := match(path+"."+name, object[name], member); ok && err != nil {
				return err
			}
		}
		matches = ok
	case []any:
		items, ok := got.([]any)
		matches = ok && matchItems(items, want)
	case string:
		matches = got == any(want)
		if expression, ok := strings.CutPrefix(want, "~"); ok && got != nil {
			matches = regexp.MustCompile(expression).MatchString(fmt.Sprint(got))
		}
	default:
		matches = got == want
	}
	if matches {
		return nil
	}
	gotText, _ := json.Marshal(got)
	wantText, _ := json.Marshal(want)
	return fmt.Errorf("%s is %.600s, want %s", path, gotText, wantText)
}

func matchItems(got, want []any) bool {
	switch {
	case len(want) == 0:
		return len(got) == 0
	case want[0] == "...":
		return matchItems(got, want[1:]) || len(got) > 0 && matchItems(got[1:], want)
	}
	return len(got) > 0 && match("", got[0], want[0]) == nil && matchItems(got[1:], want[1:])
}
