package testrun

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/bound"
)

// refine settles what a test's output leaves open, and reduces the result of a
// program that ran more cases than were asked of it to those that were.
func (r *Runner) refine(ctx context.Context, end result) result {
	if end.Report.InDoubt() && len(end.Test.Command) > 0 {
		end.Report = end.Report.Review(ctx, r.lease.Runner, r.listingCommand(end.Test))
	}
	if len(end.Cases.Names) == 0 || end.Verdict != build.Passed && end.Verdict != build.Failed {
		return end
	}
	only, absent, others := end.Report.Only(end.Cases.Names)
	end.Report = only
	if others.Passed+others.Failed > 0 {
		warning := end.Test.Name + " cannot run only the chosen cases, so others ran too, and are not counted"
		if others.Failed > 0 {
			warning += "; some of them failed"
		}
		r.lease.Warn(warning)
	}
	// The other cases' failures account for the exit code.
	if others.Failed > 0 && only.Cases.Failed == 0 && !end.Test.OwnVerdict {
		end.Verdict, end.Reason = build.Passed, ""
	}
	if len(absent) > 0 {
		r.lease.Warn(end.Test.Name + " ran no case named " + bound.Few(absent))
		if len(absent) < len(end.Cases.Names) {
			isAbsent := func(name string) bool { return slices.Contains(absent, name) }
			end.Cases.Names = slices.DeleteFunc(slices.Clone(end.Cases.Names), isAbsent)
		}
	}
	return end
}
