package trial

import (
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/cmd/dev/trial/oracle"
)

func TestFaults(t *testing.T) {
	uses := []oracle.Use{{Path: "a.c", Line: 5, Lines: oracle.Span{First: 4, Last: 5}, Call: true, Spelled: true}}
	at := func(path string, line int) []place { return []place{{Path: path, Line: line}} }
	for name, c := range map[string]struct {
		answer answer
		wrong  bool
	}{
		"listed":                  {answer{Complete: true, Locations: at("a.c", 5)}, false},
		"in the same statement":   {answer{Complete: true, Locations: at("a.c", 4)}, false},
		"unverified":              {answer{Unverified: at("a.c", 5)}, false},
		"unverified but complete": {answer{Complete: true, Unverified: at("a.c", 5)}, true},
		"in the next statement":   {answer{Complete: true, Locations: at("a.c", 6)}, true},
		"in another file":         {answer{Complete: true, Locations: at("b.c", 5)}, true},
		"missing and incomplete":  {answer{}, true},
	} {
		assert.Equal(t, len(faultsOf(c.answer, uses)) > 0, c.wrong, name)
	}

	references := answer{Locations: at("a.c", 5)}
	callers := func(sites ...place) answer { return answer{Calls: []struct{ Sites []place }{{sites}}} }
	assert.Equal(t, len(disagreements(callers(at("a.c", 5)...), references, uses)), 0)
	assert.DeepEqual(t, disagreements(callers(at("b.c", 1)...), references, uses),
		[]string{"lacks the call at a.c:5: ", "has b.c:1, which the references lack"})
}

func TestVerdict(t *testing.T) {
	enough := []score{{questions: 5, complete: 3}, {questions: 5, complete: 5}, {unbuilt: true, questions: 9}}
	assert.NilError(t, verdict(enough))
	assert.ErrorContains(t, verdict([]score{{questions: 10, complete: 7}}), "7 of 10")
	assert.ErrorContains(t, verdict([]score{{unbuilt: true, wrong: 1}}), "wrong answers: 1")
	assert.ErrorContains(t, verdict([]score{{falseErrors: 1}}), "false errors: 1")
	assert.ErrorContains(t, verdict([]score{{broken: 1}}), "broke a project: 1")
}
