package fileapi

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Emulator returns the command of a target's CROSSCOMPILING_EMULATOR. It is nil before CMake 3.29.
func (m *Model) Emulator(name string) []string {
	var raw struct {
		Launchers []struct {
			Type, Command string
			Arguments     []string
		}
	}
	if !m.Has(name) || treefile.ReadJSON(m.reply.path(m.files[name]), &raw) != nil {
		return nil
	}
	for _, launcher := range raw.Launchers {
		if launcher.Type != "emulator" {
			continue
		}
		// A command in the source folder is given from its top.
		if file := hostfs.Abs(m.source, launcher.Command); strings.Contains(launcher.Command, "/") || hostfs.IsFile(file) {
			launcher.Command = file
		}
		return append([]string{launcher.Command}, launcher.Arguments...)
	}
	return nil
}
