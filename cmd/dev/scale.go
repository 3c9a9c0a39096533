package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// The full size is this many times the usual one.
	scaleFactor = 10
	// growthNoise allows for single samples, and for caches that hold only the smaller project.
	growthNoise   = 1.5
	maxPeakMemory = 200 // MB
)

var scaleHeading = []string{"Work", "A tenth", "Full size", "Growth", "The bare job", "Peak memory", "Goal"}

var scaleGroups = []group[scaleRow]{
	{"files", scaled("200,000 files", 200_000, checkout.manyFiles)},
	{"targets", scaled("5,000 targets", 5_000, checkout.manyTargets)},
	{"tests", scaled("20,000 tests", 20_000, checkout.manyTests)},
	{"database", scaled("100 MB database", 100_000_000, checkout.largeDatabase)},
	{"log", scaled("1 GB build log", 1_000_000_000, checkout.largeLog)},
}

// A step is one call on a large project. The steps of a project run in order, on one server.
type step struct {
	name, tool, arguments string
	// shows is what the result must hold.
	shows string
	// bare is the same job without the server, if there is one.
	bare []string
	// once is for a step that is slow, or is meant to be the first of its kind.
	// The others give the median of five.
	once bool
	// ownTime counts only the server's processor time, where the bare job is too slow to run as well.
	ownTime bool
}

// scaleRow is a step at a tenth of the size, and at full size.
type scaleRow struct {
	name  string
	sizes [2]sizedStep
}

func (r scaleRow) title() string { return r.name }

type sizedStep struct {
	step
	project checkout
	server  *connection
}

// scaled makes a project at both sizes. write fills the checkout's root.
func scaled(name string, full int, write func(project checkout, size int) ([]step, error)) func(checkout, string) ([]scaleRow, error) {
	return func(c checkout, server string) (rows []scaleRow, err error) {
		for i, size := range []int{full / scaleFactor, full} {
			root, err := os.MkdirTemp(c.scratch, "scale-")
			if err != nil {
				return nil, err
			}
			project := c.in(filepath.Join(root, "project"))
			steps, err := write(project, size)
			if err != nil {
				return nil, err
			}
			to, err := c.session(c.server(server, project.root, "--build-dir", "build"))
			if err != nil {
				return nil, err
			}
			for j, s := range steps {
				if i == 0 {
					rows = append(rows, scaleRow{name: name + ": " + s.name})
				}
				rows[j].sizes[i] = sizedStep{s, project, to}
			}
		}
		return rows, nil
	}
}

func (r scaleRow) measure() (cells []string, met bool, err error) {
	var ours, bare [2]float64
	for i, s := range r.sizes {
		call := s.server.timedCall(s.tool, s.arguments, s.shows)
		if s.ownTime {
			call = s.server.processorTimeOf(call)
		}
		if ours[i], err = s.sample(call); err == nil && s.bare != nil {
			bare[i], err = s.sample(s.project.timedProgram(s.bare[0], s.bare[1:]...))
		}
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", r.name, err)
		}
	}
	growth, jobGrowth, job := ours[1]/ours[0], float64(scaleFactor), ""
	if program := r.sizes[1].bare; program != nil {
		jobGrowth = max(jobGrowth, bare[1]/bare[0])
		job = fmt.Sprintf("%s ms, growth %.1f, `%s`", figure(bare[1]), bare[1]/bare[0], program[0])
	}
	peak, err := r.sizes[1].server.memoryStatus("VmHWM")
	if err != nil {
		return nil, false, fmt.Errorf("peak memory is known only on Linux: %w", err)
	}
	peak *= float64(1<<20) / 1e6
	return []string{
		r.name, figure(ours[0]) + " ms", figure(ours[1]) + " ms", fmt.Sprintf("%.1f", growth), job, fmt.Sprintf("%.0f MB", peak),
		fmt.Sprintf("growth %.0f, %d MB", jobGrowth*growthNoise, maxPeakMemory),
	}, growth <= jobGrowth*growthNoise && peak < maxPeakMemory, nil
}

func (s step) sample(take sampler) (_ float64, err error) {
	if s.once {
		return take()
	}
	samples := make([]float64, 5)
	for i := range samples {
		if samples[i], err = take(); err != nil {
			return 0, err
		}
	}
	return median(samples), nil
}

// processorTimeOf samples the milliseconds that the server itself spends during a call.
func (c *connection) processorTimeOf(call sampler) sampler {
	spent := func() (total float64) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", c.server.Process.Pid))
		for _, thread := range threads {
			var running time.Duration
			text, _ := os.ReadFile(thread)
			fmt.Sscan(string(text), &running)
			total += milliseconds(running)
		}
		return total
	}
	return func() (float64, error) {
		before := spent()
		_, err := call()
		return spent() - before, err
	}
}
