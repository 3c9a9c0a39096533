package cmake

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/fault"
)

// What the server knows about a tree is kept in the tree, where it goes when
// the tree does, or with `cmake --fresh`.
const (
	stateDir      = "CMakeFiles/forgemcp"
	recordFile    = stateDir + "/configure.json"
	formatVersion = 1
)

// A record describes the last configure that the server ran in a tree.
type record struct {
	Version int    `json:"version"`
	Preset  string `json:"preset,omitempty"`
	Kit     string `json:"kit,omitempty"`
	// Settings is a hash of the preset that was last applied.
	Settings string `json:"settings,omitempty"`
	// Unfinished is set before CMake starts, and stays unless it succeeds.
	Unfinished bool `json:"unfinished,omitempty"`
	// New marks a tree that the server made, until it is first configured.
	New bool `json:"new,omitempty"`
	// Reply names the File API reply that the run wrote or, if it is
	// unfinished, the one that was there before.
	Reply string `json:"reply,omitempty"`
	// Configuration is the build type in effect, which a project may keep out of the cache.
	Configuration string `json:"configuration,omitempty"`
	// Inputs is a hash of the sizes and times of the files that CMake read. Identities is one of
	// all that the system says of them, and Contents one of their text. Older records lack those two.
	Inputs     string `json:"inputs,omitempty"`
	Identities string `json:"identities,omitempty"`
	Contents   string `json:"contents,omitempty"`
	// Raced means that one of those files changed while CMake ran.
	Raced bool `json:"raced,omitempty"`
}

// readRecord returns the zero record if there is none that it understands.
func readRecord(dir string) record {
	var r record
	if treefile.ReadJSON(filepath.Join(dir, recordFile), &r) != nil || r.Version != formatVersion {
		return record{}
	}
	return r
}

func (t *Tree) saveRecord(r record) error {
	r.Version = formatVersion
	if r.Inputs != "" {
		s, _ := t.survey(t.reply.Written) // The caller has just read the same reply.
		r.Identities, r.Contents = s.identities, t.contents()
	}
	t.record = r
	return treefile.StoreJSON(t.dir, recordFile, r)
}

// settings hashes what the tree's preset asks of a configure.
func (t *Tree) settings() string {
	p := t.configurePreset
	if p == nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", p.Name, p.ToolchainFile, p.CacheVariables, p.Environment))
	return hex.EncodeToString(sum[:8])
}

// presetPending reports whether the tree's preset, as it is now, has yet to be applied.
func (t *Tree) presetPending() bool {
	return t.configurePreset != nil && t.settings() != t.record.Settings
}

// A survey is one look at the files that a configure read.
type survey struct {
	hash, identities string
	changed          string // the first that is gone, or newer than the time given
}

func (t *Tree) survey(since time.Time) (survey, error) {
	inputs, err := t.reply.Inputs()
	if err != nil {
		return survey{}, err
	}
	var s survey
	hash, identities := sha256.New(), sha256.New()
	fmt.Fprintln(hash, treefile.Exists(filepath.Join(t.dir, compdb.FileName)))
	for _, input := range append(inputs, t.cacheFile()) {
		id := freshness.Identify(input)
		exists := id != freshness.Identity{}
		if exists {
			fmt.Fprintln(hash, input, id.Size, id.Modified)
			fmt.Fprintln(identities, id.Inode, id.Changed)
		}
		if s.changed == "" && (!exists || id.Modified > since.UnixNano()) {
			s.changed = input
		}
	}
	s.hash, s.identities = hex.EncodeToString(hash.Sum(nil)[:8]), hex.EncodeToString(identities.Sum(nil)[:8])
	return s, nil
}

// contents hashes the text of the files that a configure read.
func (t *Tree) contents() string {
	inputs, _ := t.reply.Inputs()
	hash := sha256.New()
	for _, input := range inputs {
		data, _ := treefile.Read(input)
		fmt.Fprintln(hash, len(data))
		hash.Write(data)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// hasLateInput reports whether a file that a configure read was put in its place afterwards, whatever its time says.
func (t *Tree) hasLateInput() bool {
	inputs, _ := t.reply.Inputs()
	arrivals := freshness.NewArrivals(t.dir)
	return slices.ContainsFunc(inputs, func(input string) bool { return arrivals.After(input, t.reply.Written) })
}

// inputStaleness says why a configured tree may no longer match the project, or
// returns "". It goes by the disk, so it sees anyone's edits.
func (t *Tree) inputStaleness() string {
	const untracked = "the tree was configured elsewhere, so changes to the project cannot be told"
	const replaced = "a CMake file was replaced since the tree was configured"
	if t.reply == nil {
		return untracked
	}
	if t.presetPending() {
		return fmt.Sprintf("the settings of preset %q have not been applied", t.presetName())
	}
	s, err := t.survey(t.reply.Written)
	ours := t.record.Reply == t.reply.Name
	switch {
	case err != nil:
		return untracked
	case ours && t.record.Raced:
		return "a CMake file changed while the tree was being configured"
	case ours && s.hash == t.record.Inputs && t.record.Contents != "":
		if s.identities == t.record.Identities || t.contents() == t.record.Contents {
			return ""
		}
		return replaced
	case ours && s.hash == t.record.Inputs && !t.hasLateInput():
		return ""
	case s.changed != "":
		return t.system.Display(s.changed) + " changed since the tree was configured"
	case ours || t.hasLateInput():
		return replaced
	}
	return ""
}

// CheckConfigured implements [build.Tree].
func (t *Tree) CheckConfigured() error {
	if err := t.reload(); err != nil {
		return err
	}
	return t.requireConfigured()
}

// requireConfigured is for tools that may not configure.
func (t *Tree) requireConfigured() error {
	if err := t.checkNotForeign(); err != nil {
		return err
	}
	switch {
	case t.lastConfigureFailed():
		return fault.New(errcode.NotConfigured, "the last configure of %s failed, or has not finished", t.relDir).
			WithHint("cmake__configure gives the errors")
	case !t.configured():
		return fault.New(errcode.NotConfigured, "%s is not a configured build tree", t.relDir)
	}
	if err := t.checkTree(); err != nil {
		return err
	}
	return t.checkConfiguration()
}
