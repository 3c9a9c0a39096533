package timing

import (
	"cmp"
	"encoding/json"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Benchmark is one case of a program that uses Google Benchmark.
type Benchmark struct {
	Name string
	// Seconds is the real time of an iteration, and the median of any repetitions. It is zero with an Error.
	Seconds float64
	Error   string
}

// notANumber matches the values that Google Benchmark writes for a counter, and JSON lacks.
var notANumber = lazy.Regexp(`(?m)": -?(?:NaN|Infinity)(,?\r?)$`)

// ParseBenchmarks reads Google Benchmark's JSON, and returns the cases that were not skipped, in its order.
func ParseBenchmarks(data []byte) ([]Benchmark, error) {
	var report struct {
		Benchmarks []struct {
			Name      string  `json:"name"`
			RunName   string  `json:"run_name"`
			Aggregate string  `json:"aggregate_name"`
			RealTime  float64 `json:"real_time"`
			Unit      string  `json:"time_unit"`
			Failed    bool    `json:"error_occurred"`
			Error     string  `json:"error_message"`
			Skipped   bool    `json:"skipped"`
		} `json:"benchmarks"`
	}
	if err := json.Unmarshal(notANumber.Get().ReplaceAll(data, []byte(`": null$1`)), &report); err != nil {
		return nil, err
	}
	units := map[string]float64{"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}
	var cases []Benchmark
	times, errors := map[string][]float64{}, map[string]string{}
	for _, run := range report.Benchmarks {
		// A program may report nothing but aggregates.
		if run.Skipped || run.Aggregate != "" && run.Aggregate != "median" {
			continue
		}
		name := cmp.Or(run.RunName, run.Name)
		if times[name] == nil {
			cases = append(cases, Benchmark{Name: name})
		}
		if times[name] = append(times[name], run.RealTime*units[run.Unit]); run.Failed {
			errors[name] = cmp.Or(run.Error, "it failed")
		}
	}
	for i, c := range cases {
		if cases[i].Error = errors[c.Name]; cases[i].Error == "" {
			cases[i].Seconds = Median(times[c.Name])
		}
	}
	return cases, nil
}
