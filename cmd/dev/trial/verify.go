package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A verifyPlan says where a project takes the trial's own code: a function in its library, and a check of that
// function in the sources of two tests. A test's name holds the base name of its source.
type verifyPlan struct {
	library, brokenTest, test string
	// unity means that the test's program has Unity's cases, so that the check is one more of them.
	unity bool
}

var verifyPlans = map[string]verifyPlan{
	"cjson":   {"cJSON.c", "tests/parse_hex4.c", "tests/parse_number.c", true},
	"libyaml": {"src/api.c", "tests/test-version.c", "tests/test-reader.c", false},
	"serd":    {"src/string.c", "test/test_env.c", "test/test_string.c", false},
}

const (
	plantedPrototype = `
#pragma GCC diagnostic ignored "-Wredundant-decls"
__attribute__((visibility("default"))) int planted_value(int n);
`
	plantedFunction = plantedPrototype + "int planted_value(int n)\n{\n%s    return n + %d;\n}\n"
	untestedBranch  = "    if (n < 0)\n        return -n; /* untested */\n"
	plantedCheck    = plantedPrototype + `__attribute__((constructor)) static void planted_check(void)
{
    if (planted_value(1) != %d)
        __builtin_abort();
}
`
	plantedCase = plantedPrototype + "static void planted_case(void)\n{\n    TEST_ASSERT(planted_value(1) == %d);\n}\n"
)

// verified is what the trial reads of project__verify's answer.
type verified struct {
	Checks   []struct{ Name, Status, Reason string }
	Failures []struct {
		Test         string
		AlsoIn       []string `json:"also_in"`
		FailedBefore *bool    `json:"failed_before"`
	}
	Uncovered []struct {
		Path  string
		Start int `json:"line_start"`
		End   int `json:"line_end"`
	}
	PassWithoutChange []string `json:"pass_without_change"`
}

// history says "old", "new" or "unknown" of a test that failed, and "none" of any other.
func (v verified) history(source string) string {
	for _, f := range v.Failures {
		switch {
		case !namesTest(append(f.AlsoIn, f.Test), source):
		case f.FailedBefore == nil:
			return "unknown"
		case *f.FailedBefore:
			return "old"
		default:
			return "new"
		}
	}
	return "none"
}

func namesTest(names []string, source string) bool {
	base := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)), "test_")
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, base) })
}

// A verifier makes changes in a repository of its own, whose first commit has a test that fails.
type verifier struct {
	*run
	verifyPlan
	original string
	wrong    []error
}

// checkVerify holds project__verify to three changes whose right answers are known.
func (r *run) checkVerify(ctx context.Context, plan verifyPlan) error {
	v := &verifier{
		run:        &run{options: r.options, project: r.project, dir: r.path("verified")},
		verifyPlan: plan, original: r.path(filepath.Join(plantedName, "original")),
	}
	err := errors.Join(os.RemoveAll(v.dir), os.MkdirAll(v.dir, 0o755), os.MkdirAll(r.path(plantedName), 0o755))
	if err := errors.Join(err, r.project.fetch(ctx, r.cache, v.original)); err != nil {
		return err
	}
	err = errors.Join(execute(ctx, "", "cp", "-a", v.original, v.workspace()), v.git(ctx, "init"),
		v.plant(v.library, plantedFunction, "", 1), v.plant(v.brokenTest, plantedCheck, 0), v.commit(ctx))
	if err != nil {
		return err
	}
	if err := v.start(ctx, "state"); err != nil {
		return err
	}
	defer v.client.close()
	if r.system().configure == nil && !r.system().inPlace {
		if err := v.mustBuild(ctx); err != nil { // Only a build gives the user's tree its options.
			return err
		}
	}
	for _, change := range []func(context.Context) error{v.weakTest, v.newFailure, v.strongTest} {
		if err := change(ctx); err != nil {
			return err
		}
	}
	return errors.Join(v.wrong...)
}

// weakTest adds a branch that no test takes, and a check that passes without it.
func (v *verifier) weakTest(ctx context.Context) error {
	err := errors.Join(v.plant(v.library, plantedFunction, untestedBranch, 1), v.plantTest(2))
	if err != nil {
		return err
	}
	a, err := v.verify(ctx, "a branch, with a weak test")
	if err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(v.workspace(), v.library))
	before, _, _ := strings.Cut(string(text), "/* untested */")
	var uncovered []int
	for _, lines := range a.Uncovered {
		if lines.Path == v.library {
			uncovered = append(uncovered, lines.Start, lines.End)
		}
	}
	line := 1 + strings.Count(before, "\n")
	v.expect("the untested branch is found, and no other line of its file", slices.Equal(uncovered, []int{line, line}))
	named := namesTest(a.PassWithoutChange, v.test) || slices.Contains(a.PassWithoutChange, "planted_case")
	v.expect("the test that proves nothing is named, and no other", named && len(a.PassWithoutChange) == 1)
	v.expect("the old failure is called old", a.history(v.brokenTest) == "old" && a.history(v.test) == "none")
	return errors.Join(err, v.commit(ctx))
}

func (v *verifier) newFailure(ctx context.Context) error {
	if err := v.plant(v.library, plantedFunction, untestedBranch, 2); err != nil {
		return err
	}
	a, err := v.verify(ctx, "a wrong value")
	v.expect("the new failure is told from the old one", a.history(v.brokenTest) == "old" && a.history(v.test) == "new")
	return err
}

// strongTest has the check expect the new value, so that it fails without the change.
func (v *verifier) strongTest(ctx context.Context) error {
	if err := v.plantTest(3); err != nil {
		return err
	}
	a, err := v.verify(ctx, "that value, with its test")
	tried := len(a.Checks) > 0 && strings.HasSuffix(a.Checks[len(a.Checks)-1].Reason, "without it: 1 failed")
	v.expect("the test that needs the change is tried, and not named",
		tried && len(a.PassWithoutChange) == 0 && a.history(v.test) == "none")
	return err
}

// verify also holds the call to leaving the checkout as it was, and to running the checks that the trial is about.
func (v *verifier) verify(ctx context.Context, change string) (out verified, err error) {
	state := func() string {
		status, _ := exec.CommandContext(ctx, "git", "-C", v.workspace(), "status", "--porcelain", "--branch").Output()
		return string(status)
	}
	before := state()
	var a answer
	err = v.timed("verify "+change, func() (err error) {
		a, err = v.client.job(ctx, "project__verify", arguments{})
		return err
	})
	if err != nil {
		return out, err
	}
	if v.printf("  %d bytes", len(a.text)); v.verbose {
		v.printf("  %s", a.text)
	}
	if after := state(); after != before {
		return out, fmt.Errorf("the checkout has changed from\n%s\nto\n%s", before, after)
	}
	err = json.Unmarshal([]byte(a.text), &out)
	for _, check := range out.Checks {
		if check.Status == "not_run" && check.Name != "format" && check.Name != "tidy" {
			v.expect(check.Name+" runs ("+check.Reason+")", false)
		}
	}
	return out, err
}

func (v *verifier) expect(claim string, holds bool) {
	if holds {
		v.printf("  right: %s", claim)
		return
	}
	v.printf("  WRONG: %s", claim)
	v.wrong = append(v.wrong, errors.New("it is not so that "+claim))
}

// plant writes a file of the project with code added at its end.
func (v *verifier) plant(path, format string, args ...any) error {
	text, err := os.ReadFile(filepath.Join(v.original, path))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(v.workspace(), path), fmt.Appendf(text, format, args...), 0o644)
}

// plantTest has the test expect a value of the planted function.
func (v *verifier) plantTest(value int) error {
	if !v.unity {
		return v.plant(v.test, plantedCheck, value)
	}
	text, err := os.ReadFile(filepath.Join(v.original, v.test))
	if err != nil {
		return err
	}
	const main, begin = "int CJSON_CDECL main(", "UNITY_BEGIN();"
	edits := strings.NewReplacer(main, fmt.Sprintf(plantedCase, value)+main, begin, begin+" RUN_TEST(planted_case);")
	return os.WriteFile(filepath.Join(v.workspace(), v.test), []byte(edits.Replace(string(text))), 0o644)
}

func (v *verifier) git(ctx context.Context, args ...string) error {
	return execute(ctx, v.workspace(),
		append([]string{"git", "-c", "user.name=trial", "-c", "user.email=trial@example.com"}, args...)...)
}

func (v *verifier) commit(ctx context.Context) error {
	return errors.Join(v.git(ctx, "add", "--", ".", ":!"+treeName), v.git(ctx, "commit", "-m", "trial"))
}
