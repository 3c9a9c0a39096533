package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// legal returns, by file name, our licence and those of the modules in the platforms' binaries,
// which ask to go with them.
func (c checkout) legal(platforms []platform) (map[string][]byte, error) {
	const format = `{{if eq .ImportPath "runtime"}}Go {{.Root}}` +
		`{{else}}{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}{{end}}`
	var modules []string
	for _, p := range platforms {
		listed, err := c.with(p.releaseEnv()...).output(
			"go", "list", "-buildvcs=false", "-deps", "-f", format, "./cmd/forgemcp")
		if err != nil {
			return nil, err
		}
		modules = slices.AppendSeq(modules, strings.Lines(listed))
	}
	slices.Sort(modules)
	var notices []byte
	for _, line := range slices.Compact(modules) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		text, err := noticesOf(module, dir)
		if err != nil {
			return nil, fmt.Errorf("the notices of %s: %w", module, err)
		}
		notices = append(notices, text...)
	}
	license, err := os.ReadFile(c.path("LICENSE"))
	return map[string][]byte{"LICENSE": license, "THIRD-PARTY-NOTICES.txt": notices}, err
}

var noticeName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice)`)

func noticesOf(module, dir string) (text []byte, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if noticeName.MatchString(entry.Name()) && !entry.IsDir() {
			notice, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", module, entry.Name(), notice)
		}
	}
	if text == nil {
		return nil, errors.New(dir + " has no licence file")
	}
	return text, nil
}
