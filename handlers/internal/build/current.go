package build

import (
	"fmt"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// Current returns the tree of calls that name none, or zero if that is not one of the system's.
func (w *Workspace) Current(system System) Selection {
	if current := w.currentTree(); current.System == system.About().Name {
		return current
	}
	return Selection{}
}

func (w *Workspace) currentTree() Selection {
	w.restored.Do(w.restore)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.current
}

// CurrentID changes when another tree or configuration becomes current. It does not look at the tree.
func (w *Workspace) CurrentID() string {
	w.restored.Do(w.restore)
	w.mu.Lock()
	defer w.mu.Unlock()
	return fmt.Sprint(w.resets, "\x00", w.current.BinaryDir, "\x00", w.current.Configuration)
}

// ResetCurrent lets the next call choose a tree afresh, for the same sources.
func (w *Workspace) ResetCurrent() {
	w.restored.Do(w.restore)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.setCurrent(Selection{System: w.current.System, SourceDir: w.current.SourceDir})
	w.resets++
}

func (w *Workspace) makeCurrent(tree Info) {
	if tree.Variant {
		return
	}
	sel := Selection{
		System: tree.System.Name, SourceDir: tree.RelSource, BinaryDir: tree.RelDir, Preset: tree.Preset, Kit: tree.Kit,
	}
	if tree.MultiConfig {
		sel.Configuration = tree.Configuration
	}
	w.restored.Do(w.restore)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.setCurrent(sel)
}

const choiceFormat = 1

// A storedChoice is the current tree, as Host.ChoiceFile keeps it for the next server.
type storedChoice struct {
	Version       int    `json:"version"`
	System        string `json:"system"`
	SourceDir     string `json:"source_dir,omitempty"`
	BinaryDir     string `json:"binary_dir,omitempty"`
	Preset        string `json:"preset,omitempty"`
	Kit           string `json:"kit,omitempty"`
	Configuration string `json:"configuration,omitempty"`
	// Defaults are the operator's at the time. A server with others chooses afresh.
	Defaults [2]string `json:"defaults"`
}

func (w *Workspace) defaults() [2]string { return [2]string{w.SourceDir, w.Configuration} }

// setCurrent is called with mu held.
func (w *Workspace) setCurrent(sel Selection) {
	if sel == w.current {
		return
	}
	w.current = sel
	if w.ChoiceFile == "" {
		return
	}
	// A build must not fail for this. Without the file, the next server chooses afresh.
	_ = statefile.WriteJSON(w.ChoiceFile, storedChoice{
		Version: choiceFormat, System: sel.System, SourceDir: sel.SourceDir, BinaryDir: sel.BinaryDir,
		Preset: sel.Preset, Kit: sel.Kit, Configuration: sel.Configuration, Defaults: w.defaults(),
	})
}

// Recall makes current the tree that a new server would start with, which another process may have chosen.
func (w *Workspace) Recall() {
	w.restored.Do(func() {})
	w.restore()
}

func (w *Workspace) restore() {
	sel := w.storedTree()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current = sel
}

// storedTree returns an earlier server's tree, or zero if that is gone or the operator has named one.
func (w *Workspace) storedTree() Selection {
	var stored storedChoice
	if w.ChoiceFile == "" || treefile.ReadJSON(w.ChoiceFile, &stored) != nil || stored.Version != choiceFormat ||
		stored.BinaryDir == "" || stored.Defaults != w.defaults() || w.operatorNamesTree() {
		return Selection{}
	}
	sel := Selection{SourceDir: stored.SourceDir, BinaryDir: stored.BinaryDir}
	folders, err := w.Folders(sel)
	system := w.System(stored.System)
	if err != nil || system == nil || !hostfs.Exists(folders.Dir) || system.Claim(sel, folders) == NoClaim {
		return Selection{}
	}
	sel.System, sel.Preset, sel.Kit, sel.Configuration = stored.System, stored.Preset, stored.Kit, stored.Configuration
	return sel
}

func (w *Workspace) operatorNamesTree() bool {
	folders, err := w.Folders(Selection{})
	if w.BuildDir != "" || err != nil {
		return true
	}
	for _, system := range w.systems {
		if system.Claim(Selection{}, folders) == Named {
			return true
		}
	}
	return false
}
