package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/cmd/dev/trial/oracle"
)

// comparedCallers is for how many functions of a sample clangd__incoming_calls is asked too.
const comparedCallers = 8

// checkReferences holds the references of each function to the uses that the objects record.
func (r *run) checkReferences(ctx context.Context, functions []*oracle.Function, built bool) error {
	var times []time.Duration
	for i, f := range functions {
		args := naming(f)
		question := fmt.Sprintf("clangd__references %s (%s %s)", args, f.Kind, f.Qualified)
		began := time.Now()
		a, err := r.client.allPages(ctx, "clangd__references", args.with(arguments{"limit": 5000}))
		times = append(times, time.Since(began))
		r.score.questions++
		if refused(err) {
			r.score.unanswered++
			r.report("UNANSWERED "+question, err.Error())
			continue
		} else if err != nil {
			return err
		}
		if a.Complete {
			r.score.complete++
		}
		uses := f.Uses
		if !built {
			uses = knowableUnbuilt(uses, a.Complete)
		}
		faults := faultsOf(a, uses)
		if len(faults) > 0 {
			r.report(fmt.Sprintf("WRONG %s, complete: %t", question, a.Complete), faults...)
		} else if i < comparedCallers {
			if faults, err = r.compareCallers(ctx, args, a, uses); err != nil {
				return err
			}
			if len(faults) > 0 {
				r.report(fmt.Sprintf("WRONG clangd__incoming_calls %s (%s %s)", args, f.Kind, f.Qualified), faults...)
			}
		}
		if len(faults) > 0 {
			r.score.wrong++
		}
		if r.verbose && !a.Complete {
			r.report("incomplete "+question, doubtsOf(a)...)
		}
	}
	if len(times) > 0 {
		first := times[0]
		slices.Sort(times)
		r.printf("references: the first took %.2f s, the median %.2f s and the slowest %.2f s",
			first.Seconds(), times[len(times)/2].Seconds(), times[len(times)-1].Seconds())
	}
	return nil
}

// knowableUnbuilt leaves out the uses that only a build can place: those in generated files, and those with no
// spelling. An answer that claims to be complete must still have the latter.
func knowableUnbuilt(uses []oracle.Use, complete bool) []oracle.Use {
	return slices.DeleteFunc(slices.Clone(uses), func(use oracle.Use) bool {
		return generated(use.Path) || !use.Spelled && !complete
	})
}

func covers(places []place, use oracle.Use) bool {
	return slices.ContainsFunc(places, func(p place) bool { return p.Path == use.Path && use.Lines.Holds(p.Line) })
}

// faultsOf describes each way in which an answer breaks its promise about some uses.
func faultsOf(a answer, uses []oracle.Use) (faults []string) {
	if a.Complete && len(a.Unverified) > 0 {
		faults = append(faults, "it is complete, yet has unverified places")
	}
	for _, use := range uses {
		if covers(a.Locations, use) || !a.Complete && covers(a.Unverified, use) {
			continue
		}
		what := "call"
		if !use.Call {
			what = "address"
		}
		if !use.Spelled {
			what = "unspelled " + what
		}
		faults = append(faults, fmt.Sprintf("lacks the %s at %s:%d: %s", what, use.Path, use.Line, use.Text))
	}
	if len(faults) > 0 && len(a.Truncated.Omitted) > 0 {
		faults = slices.Insert(faults, 0, fmt.Sprintf("omitted %v, and its hint names no further offset: %s",
			a.Truncated.Omitted, a.Truncated.Hint))
	}
	return faults
}

// compareCallers checks that the callers have every recorded call, and none that the references lack.
func (r *run) compareCallers(
	ctx context.Context, args arguments, references answer, uses []oracle.Use,
) ([]string, error) {
	callers, err := r.client.allPages(ctx, "clangd__incoming_calls", args.with(arguments{"limit": 10000}))
	if refused(err) {
		return []string{"fails although the references were found: " + err.Error()}, nil
	} else if err != nil {
		return nil, err
	}
	if callers.Truncated.Omitted["calls"]+callers.Truncated.Omitted["calls.sites"] > 0 {
		r.printf("the callers of %s do not fit in an answer, and are not compared", args)
		return nil, nil
	}
	return disagreements(callers, references, uses), nil
}

func disagreements(callers, references answer, uses []oracle.Use) []string {
	for _, call := range callers.Calls {
		callers.Locations = append(callers.Locations, call.Sites...)
	}
	faults := faultsOf(callers, slices.DeleteFunc(slices.Clone(uses), func(use oracle.Use) bool { return !use.Call }))
	known := slices.Concat(references.Locations, references.Unverified)
	for _, site := range callers.Locations {
		if !covers(known, oracle.Use{Path: site.Path, Lines: oracle.Span{First: site.Line, Last: site.Line}}) {
			faults = append(faults, fmt.Sprintf("has %s:%d, which the references lack", site.Path, site.Line))
		}
	}
	return faults
}

// doubtsOf gives an answer's note, and each reason for doubt with its count and first place.
func doubtsOf(a answer) (lines []string) {
	if a.Note != "" {
		lines = append(lines, a.Note)
	}
	byReason := map[string][]place{}
	for _, p := range a.Unverified {
		byReason[p.Reason] = append(byReason[p.Reason], p)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		places := byReason[reason]
		lines = append(lines, fmt.Sprintf("%d from %s:%d: %s", len(places), places[0].Path, places[0].Line, reason))
	}
	return lines
}

// generated reports whether a file is in the build tree.
func generated(path string) bool { return strings.HasPrefix(path, treeName+"/") }
