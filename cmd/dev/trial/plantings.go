package trial

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/cmd/dev/trial/plant"
)

// plantedName is the folder, beside the workspace, of the copies in which faults are planted.
const plantedName = "planted"

var faultKinds = []plant.Kind{plant.WrongValue, plant.NullPointer, plant.EndlessLoop, plant.UseAfterFree}

// A planter plants each fault twice: in a copy that one server builds again and again, and in a twin.
type planter struct {
	// run is that of the server's copy.
	*run
	original         string
	plain, sanitized *twin
	// functions take turns.
	functions []*plant.Function
}

// checkPlantings holds project__test's verdicts to those of clean builds, and looks for the cause in its answers.
func (r *run) checkPlantings(ctx context.Context) error {
	p := planter{
		run:      &run{options: r.options, project: r.project, dir: r.path(filepath.Join(plantedName, "server"))},
		original: r.path(filepath.Join(plantedName, "original")),
	}
	p.planted.name = r.project.name
	defer func() { r.planted = p.planted }()
	if err := errors.Join(os.RemoveAll(p.dir), os.MkdirAll(p.dir, 0o755)); err != nil {
		return err
	}
	if err := r.project.fetch(ctx, r.cache, p.original); err != nil {
		return err
	}
	if err := p.makeTwins(ctx, r); err != nil {
		return err
	}
	if err := execute(ctx, "", "cp", "-a", p.original, p.workspace()); err != nil {
		return err
	}
	if err := p.start(ctx, "state"); err != nil {
		return err
	}
	defer p.client.close()
	if err := p.mustBuild(ctx); err != nil {
		return err
	}
	for tries := 0; p.planted.plantings < int(r.plantings); tries++ {
		turn := p.planted.plantings + r.seed - 1
		kind, way := faultKinds[uint(turn)%uint(len(faultKinds))], swaps[uint(turn)%uint(len(swaps))]
		if tries >= len(p.functions)*int(r.plantings) {
			return errors.New("the tests run no function that takes the next fault")
		}
		if kind == plant.UseAfterFree && !p.sanitized.passing.Passed {
			kind = plant.WrongValue
		}
		fault, ok := p.functions[tries%len(p.functions)].With(kind)
		if way.name == shadowing {
			fault, ok = plant.ShadowingHeader(filepath.Join(headerFolder(p.original), "stdio.h")), true
		}
		if !ok {
			continue
		}
		if err := p.try(ctx, fault, way); err != nil && !errors.Is(err, errDoesNotBuild) {
			return err
		}
	}
	return nil
}

func (p *planter) makeTwins(ctx context.Context, r *run) (err error) {
	if p.plain, err = r.newTwin(ctx, p.original, "plain", ""); err != nil {
		return err
	} else if !p.plain.passing.Passed {
		return fmt.Errorf("its tests fail with no fault:\n%s", p.plain.passing.Output)
	}
	if p.sanitized, err = r.newTwin(ctx, p.original, "sanitized", "-fsanitize=address"); err != nil {
		return err
	} else if !p.sanitized.passing.Passed {
		r.printf("its tests fail under ASan with no fault, so it gets no use after free")
	}
	covered, err := r.newTwin(ctx, p.original, "covered", "--coverage")
	if err != nil {
		return err
	}
	p.functions, err = plant.Executed(ctx, covered.source)
	rand.New(rand.NewPCG(uint64(r.seed), 0)).Shuffle(len(p.functions), func(i, j int) {
		p.functions[i], p.functions[j] = p.functions[j], p.functions[i]
	})
	return err
}

// try plants one fault, and takes it out again.
func (p *planter) try(ctx context.Context, fault plant.Fault, way swap) (err error) {
	twin, args := p.plain, p.treeArguments()
	if fault.Kind == plant.UseAfterFree {
		twin, args["sanitizers"] = p.sanitized, []string{"address"}
	}
	limit := 3*twin.took + 3*time.Second
	defer func() {
		err = errors.Join(err,
			putBack(ctx, p.original, twin.source, fault.Path), putBack(ctx, p.original, p.workspace(), fault.Path))
	}()
	if err := os.WriteFile(filepath.Join(twin.source, fault.Path), []byte(fault.Text), 0o644); err != nil {
		return err
	}
	// A command that runs all the tests may have to build them too.
	bareLimit := limit
	if p.system().inPlace && fault.Kind != plant.EndlessLoop {
		bareLimit += time.Minute
	}
	truth, err := twin.run(ctx, bareLimit)
	if err != nil {
		return err
	}
	what := fmt.Sprintf("%s in %s, at %s:%d, by %s", fault.Kind, fault.Function, fault.Path, fault.Line, way.name)
	if err := p.swapIn(ctx, fault, way, args, what); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	if truth.TimedOut {
		args["test_timeout_seconds"], args["timeout_seconds"] = limit.Seconds(), 2*limit.Seconds()
	}
	text, passed, err := p.test(ctx, args)
	if err == nil {
		p.judge(what, fault, truth, twin.passing, text, passed)
	}
	return err
}

// test returns the text of project__test's answer, which may be an error's.
func (p *planter) test(ctx context.Context, args arguments) (text string, passed bool, err error) {
	a, err := p.client.job(ctx, "project__test", args)
	if refused(err) {
		return err.Error(), false, nil
	}
	return a.text, a.Status == "passed", err
}

// swapIn puts a fault into the server's copy. Unless it is an edit, the server first tests the text that it
// replaces, so that there is a passing program which could be left over.
func (p *planter) swapIn(ctx context.Context, fault plant.Fault, way swap, args arguments, what string) error {
	s := swapping{ctx: ctx, file: filepath.Join(p.workspace(), fault.Path), spare: p.path("spare")}
	s.faulty = filepath.Join(s.spare, filepath.Base(fault.Path))
	s.buildByHand = func() error {
		if p.system().inPlace {
			return execute(ctx, p.tree(), "make")
		}
		return execute(ctx, p.tree(), "ninja")
	}
	old := time.Now().AddDate(-1, 0, 0)
	err := errors.Join(os.RemoveAll(s.spare), os.Mkdir(s.spare, 0o755),
		os.WriteFile(s.faulty, []byte(fault.Text), 0o644), os.Chtimes(s.faulty, old, old))
	if err == nil && way.prepare != nil {
		err = way.prepare(s)
	}
	if err != nil {
		return err
	}
	if way.name != edited {
		text, passed, err := p.test(ctx, args)
		if err != nil {
			return err
		} else if !passed {
			p.planted.wrong++
			p.report("WRONG VERDICT with no fault, before "+what, text)
		}
	}
	return way.apply(s)
}

func (p *planter) judge(what string, fault plant.Fault, truth, passing plant.Run, text string, passed bool) {
	score := &p.planted
	score.plantings++
	if passed != truth.Passed {
		score.wrong++
		p.report("WRONG VERDICT on "+what, slices.Concat([]string{text}, truth.NewLines(passing))...)
		return
	}
	if passed {
		if p.verbose {
			p.report("no test notices " + what)
		}
		return
	}
	score.sizes = append(score.sizes, len(text))
	if lack := fault.Lacks(text, truth, passing); lack != "" {
		p.report("NO CAUSE for "+what, "the answer lacks "+lack, strings.ToValidUTF8(text[:min(len(text), 3000)], ""))
		return
	}
	score.causes++
	if p.verbose {
		p.report(fmt.Sprintf("%d bytes on %s", len(text), what), text)
	}
}
