package foundry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// settings is the configuration as forge resolves it from files, profile and environment.
type settings struct {
	FFI             *bool
	Src, Test, Solc string
	Libs            []string
	CachePath       string `json:"cache_path"`
	EVMVersion      string `json:"evm_version"`
	Optimizer       bool
	ViaIR           bool `json:"via_ir"`
	Deny            string
	// IgnoredCodes holds numbers, and forge's names for some of them.
	IgnoredCodes []any `json:"ignored_error_codes"`
	Fuzz         struct {
		Runs int
		Seed any
	}
	Invariant struct{ Runs, Depth int }

	MatchTest       string `json:"match_test"`
	MatchContract   string `json:"match_contract"`
	MatchPath       string `json:"match_path"`
	NoMatchTest     string `json:"no_match_test"`
	NoMatchContract string `json:"no_match_contract"`
	NoMatchPath     string `json:"no_match_path"`
}

// readSettings asks forge, which may run the compiler that the project names.
func (p *project) readSettings(ctx context.Context) (s settings, err error) {
	out, err := p.run(ctx, "config", "--json")
	if err != nil {
		return s, err
	}
	if err = json.Unmarshal(out.stdout, &s); err == nil && s.FFI == nil {
		err = errors.New("its configuration does not say whether FFI is on")
	}
	if err != nil || out.exit != 0 {
		return s, p.failure(ctx, out, err)
	}
	return s, nil
}

// filterWarnings tells of tests that the project leaves out, which no count shows.
func (s settings) filterWarnings() (warnings []string) {
	for _, filter := range [][2]string{
		{"match_test", s.MatchTest}, {"match_contract", s.MatchContract}, {"match_path", s.MatchPath},
		{"no_match_test", s.NoMatchTest}, {"no_match_contract", s.NoMatchContract}, {"no_match_path", s.NoMatchPath},
	} {
		if filter[1] != "" {
			warnings = append(warnings, fmt.Sprintf("the project's configuration leaves tests out with %s = %q", filter[0], filter[1]))
		}
	}
	return warnings
}

// ffi says whether tests can run commands.
func (p *project) ffi() string {
	switch {
	case !*p.settings.FFI:
		return "disabled"
	case p.AllowFFI:
		return "enabled"
	}
	return "blocked"
}

var ffiOn = lazy.Regexp(`(?m)^ffi = true\b`)

// blockFFI turns FFI off for later runs, unless it is off or allowed. No flag or
// variable of forge does that, so they get a copy of the resolved configuration.
func (p *project) blockFFI(ctx context.Context) error {
	if p.ffi() != "blocked" {
		return nil
	}
	out, err := p.run(ctx, "config")
	if err != nil {
		return err
	}
	if p.private, err = os.MkdirTemp("", "forgemcp-foundry-"); err != nil {
		return err
	}
	config := p.withAllProfiles(ffiOn.Get().ReplaceAll(out.stdout, []byte("ffi = false")))
	if err := os.WriteFile(filepath.Join(p.private, configName), config, 0o600); err != nil {
		return err
	}
	switch confirmed, err := p.readSettings(ctx); {
	case ctx.Err() != nil || fault.Is(err, errcode.Timeout):
		return err
	case err != nil:
		return fault.New(errcode.FFIOverrideFailed, "forge refused the configuration with FFI off, so no test was run: %s", fault.From(err).Message)
	case out.exit != 0 || *confirmed.FFI:
		return fault.New(errcode.FFIOverrideFailed, "forge did not confirm that FFI is off, so no test was run")
	}
	return nil
}

// withAllProfiles adds the project's other profiles, empty. Forge rejects a
// forge-config comment that names a profile which it does not know.
func (p *project) withAllProfiles(config []byte) []byte {
	var original struct{ Profile map[string]any }
	if text, err := p.read(configName); err != nil || toml.Unmarshal(text, &original) != nil {
		return config
	}
	for name := range original.Profile {
		if !bytes.Contains(config, []byte("[profile."+name+"]")) {
			config = fmt.Appendf(config, "\n[profile.%q]\n", name)
		}
	}
	return config
}
