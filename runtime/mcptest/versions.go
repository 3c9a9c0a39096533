package mcptest

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"sync"

	"golang.org/x/mod/semver"
)

// versions holds what doctor said of this machine's programs, which takes it a second to find out.
var versions struct {
	sync.Mutex
	byProgram map[string]string
}

// IsOlder reports whether the program that a server binary finds, such as "clangd", is older than a version.
func IsOlder(server, program, version string) (bool, error) {
	versions.Lock()
	defer versions.Unlock()
	if versions.byProgram == nil {
		// Its exit status tells whether the folder can be built, which does not matter here.
		output, _ := exec.Command(server, "doctor", "--json").Output()
		var doctor struct {
			Discovery struct {
				Tools []struct{ ID, Version string }
			}
		}
		if err := json.Unmarshal(output, &doctor); err != nil {
			return false, fmt.Errorf("doctor: %w", err)
		}
		versions.byProgram = map[string]string{}
		for _, p := range doctor.Discovery.Tools {
			versions.byProgram[p.ID] = p.Version
		}
	}
	found := "v" + versions.byProgram[program]
	if !semver.IsValid(found) {
		return false, fmt.Errorf("doctor gives %s the version %q", program, found[1:])
	}
	return semver.Compare(found, "v"+version) < 0, nil
}
