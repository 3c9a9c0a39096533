package trial

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const (
	workloadFile    = "trial-input.json"
	selfComparisons = 20
	// shareTolerance is how many points a function's share may be from perf's own.
	shareTolerance = 10
)

// A workload has one of a project's programs read workloadFile, which is JSON and therefore YAML too.
type workload struct {
	target string
	args   []string
	// source is one of the program's.
	source string
	// records take about a second.
	records int
}

var workloads = map[string]workload{
	"bzip2":      {"bzip2", []string{"-kf", workloadFile}, "bzip2.c", 200_000},
	"libyaml":    {"tests/run-loader", []string{workloadFile}, "tests/run-loader.c", 300_000},
	"libjsoncpp": {"jsontestrunner", []string{workloadFile}, "src/jsontestrunner/main.cpp", 40_000},
}

type runProfile struct {
	Status, Message string
	Samples         int
	Functions       []struct {
		Function string
		Total    float64 `json:"total_percent"`
	}
	Comparison struct {
		Verdict   string
		Change    float64 `json:"change_percent"`
		Noise     float64 `json:"noise_percent"`
		Seconds   float64
		Functions []struct{ Function string }
	}
}

// checkRunProfile holds profile__run to perf's own report. It then compares the project with itself, and with a slowdown.
func (r *run) checkRunProfile(ctx context.Context) error {
	w, known := workloads[r.project.name]
	if !known {
		r.printf("no workload is known for profile__run")
		return nil
	}
	return r.withBothCompilers(ctx, func(r *run, compiler string) error {
		if err := r.compareShares(ctx, w, compiler); err != nil || compiler != "GCC" {
			return err
		}
		return r.compareRevisions(ctx, w)
	})
}

func (r *run) writeWorkload(records int) error {
	random, items := rand.New(rand.NewPCG(1, 2)), make([]string, records)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id": %d, "name": "n%x", "sizes": [%d, 2.5]}`, i, random.Uint32(), random.IntN(1000))
	}
	text := "[" + strings.Join(items, ",\n") + "]\n"
	return os.WriteFile(filepath.Join(r.workspace(), workloadFile), []byte(text), 0o644)
}

func (r *run) profileRun(ctx context.Context, w workload, more arguments) (p runProfile, size int, err error) {
	size, err = r.wholeAnswer(ctx, "profile__run", arguments{"target": w.target, "args": w.args}.with(more), &p)
	if err == nil && p.Status != "passed" {
		err = errors.New(p.Message)
	}
	return p, size, err
}

// compareShares covers the functions that are not inlined, since perf is asked for no others.
func (r *run) compareShares(ctx context.Context, w workload, compiler string) error {
	if err := r.writeWorkload(w.records); err != nil {
		return err
	}
	// On a virtual machine, the first program to touch some memory pays far more for it than the next.
	if _, _, err := r.profileRun(ctx, w, nil); err != nil {
		return err
	}
	ours, size, err := r.profileRun(ctx, w, nil)
	if err != nil {
		return err
	}
	theirs, err := r.sharesByHand(ctx, w)
	if err != nil {
		return err
	}
	compared, worst := 0, 0.0
	var wrong []string
	for _, f := range ours.Functions {
		if share, known := theirs[f.Function]; known {
			compared, worst = compared+1, max(worst, math.Abs(share-f.Total))
			if math.Abs(share-f.Total) > shareTolerance {
				wrong = append(wrong, fmt.Sprintf("%s has %.1f%%, and %.1f%% by hand", f.Function, f.Total, share))
			}
		}
	}
	r.printf("%s: %d samples in %d bytes; %d of %d functions are in perf's report, at most %.1f points away",
		compiler, ours.Samples, size, compared, len(ours.Functions), worst)
	if compared < 2 || len(wrong) > 0 {
		return fmt.Errorf("the shares do not agree with perf's: %s", strings.Join(wrong, "; "))
	}
	return nil
}

// sharesByHand runs the program that the server has built under perf, and returns each symbol's total percent.
func (r *run) sharesByHand(ctx context.Context, w workload) (map[string]float64, error) {
	programs, err := findFiles(r.dir, func(path string) bool {
		// Behind libtool's script, which is listed after the program, perf would lose the C library's callers.
		return strings.Contains(path, "optimised") && strings.HasSuffix(strings.Replace(path, ".libs/", "", 1), "/"+w.target)
	})
	if err != nil || len(programs) == 0 {
		return nil, errors.Join(err, errors.New("the optimised program was not found"))
	}
	data := r.path("perf.data")
	defer os.Remove(data)
	dir := filepath.Dir(programs[0])
	record := []string{
		"env", "LD_LIBRARY_PATH=" + dir + ":" + dir + "/../../src/.libs", // bzip2's library, and libyaml's
		"perf", "record", "-N", "-e", "cpu-clock", "-F999", "--call-graph=dwarf,16384", "-o", data, programs[0],
	}
	if err := execute(ctx, r.workspace(), append(record, w.args...)...); err != nil {
		return nil, err
	}
	report, err := exec.CommandContext(ctx, "perf", "report", "-i", data, "--stdio", "--children", "--no-inline",
		"--sort=symbol", "--call-graph=none").Output()
	shares := map[string]float64{}
	for _, m := range regexp.MustCompile(`([\d.]+)% +[\d.]+% +\[\.\] (\S+)`).FindAllSubmatch(report, -1) {
		// Overloads share a name. The first is the costliest.
		if _, known := shares[string(m[2])]; !known {
			shares[string(m[2])], _ = strconv.ParseFloat(string(m[1]), 64)
		}
	}
	return shares, err
}

func (r *run) compareRevisions(ctx context.Context, w workload) error {
	// The commit has only the sources, as they were before the build.
	original := filepath.Join(filepath.Dir(r.dir), plantedName, "original")
	git := []string{"git", "-c", "user.name=trial", "-c", "user.email=trial@example.com", "--work-tree", original}
	err := errors.Join(r.writeWorkload(w.records/10), execute(ctx, r.workspace(), "git", "init"),
		execute(ctx, r.workspace(), append(git, "add", "--force", "--all")...),
		execute(ctx, r.workspace(), append(git, "commit", "--allow-empty", "--message=base")...))
	if err != nil {
		return err
	}
	same, p := 0, runProfile{}
	for range selfComparisons {
		if p, _, err = r.profileRun(ctx, w, arguments{"since": "HEAD", "runs": 10}); err != nil {
			return err
		}
		if p.Comparison.Verdict == "no_difference" {
			same++
		} else {
			r.printf("    against itself: %+v", p.Comparison)
		}
	}
	source := filepath.Join(r.workspace(), w.source)
	text, err := os.ReadFile(source)
	text = fmt.Appendf(text, "\n#include <time.h>\n__attribute__((constructor)) static void trial_slowdown(void) {\n"+
		"  while (clock() < %f * CLOCKS_PER_SEC) {}\n}\n", p.Comparison.Seconds/2)
	if err := errors.Join(err, os.WriteFile(source, text, 0o644)); err != nil {
		return err
	}
	if p, _, err = r.profileRun(ctx, w, arguments{"since": "HEAD"}); err != nil {
		return err
	}
	c := p.Comparison
	r.printf("    no difference from itself in %d of %d; with half as much work again, %s by %.0f%% (noise %.0f%%), in %v",
		same, selfComparisons, c.Verdict, c.Change, c.Noise, c.Functions)
	if same < selfComparisons-1 || c.Verdict != "slower" ||
		len(c.Functions) == 0 || c.Functions[0].Function != "trial_slowdown" {
		return errors.New("the comparisons are wrong")
	}
	return nil
}
