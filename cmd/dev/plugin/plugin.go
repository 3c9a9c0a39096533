// Package plugin lays out the packages through which agent hosts and registries install
// ForgeMCP. Their words come from the spec, by way of gen/skill.
package plugin

import (
	"encoding/json"
	"maps"

	"forgemcp.example/forgemcp/cmd/dev/pack"
	"forgemcp.example/forgemcp/gen/skill"
)

const (
	name    = skill.Name
	title   = "ForgeMCP"
	authors = "The ForgeMCP authors"
	license = "MIT"
)

var (
	keywords = []string{"c", "cpp", "cmake", "clangd", "mcp"}
	// serverArgs start the server with its short list of tools.
	serverArgs = []string{"--toolsets", "compact"}
)

// Release is what all the packages of one version share.
type Release struct {
	Version string
	// Legal holds the licence and the dependencies' notices, by file name. Every package has them.
	Legal map[string][]byte
}

// Platform is a GOOS and a GOARCH.
type Platform struct{ OS, Arch string }

// node returns the platform's names in Node.js, which MCPB uses too.
func (p Platform) node() (os, cpu string) {
	os, cpu = p.OS, p.Arch
	if os == "windows" {
		os = "win32"
	}
	if cpu == "amd64" {
		cpu = "x64"
	}
	return os, cpu
}

// program returns the server's file in a package's folder.
func (p Platform) program(folder string, binary []byte) pack.File {
	file := pack.File{Name: folder + "/" + name, Data: binary, Executable: true}
	if p.OS == "windows" {
		file.Name += ".exe"
	}
	return file
}

type object = map[string]any

// manifest returns the members that every format has, with more.
func (r Release) manifest(more object) object {
	all := object{"name": name, "version": r.Version, "description": skill.Summary}
	maps.Copy(all, more)
	return all
}

// credited is manifest for the formats that also name an author and a licence.
func (r Release) credited(more object) object {
	all := r.manifest(object{"author": object{"name": authors}, "license": license, "keywords": keywords})
	maps.Copy(all, more)
	return all
}

// withLegal adds the licence and the notices. folder is empty, or ends in a slash.
func (r Release) withLegal(folder string, files ...pack.File) []pack.File {
	for file, data := range r.Legal {
		files = append(files, pack.File{Name: folder + file, Data: data})
	}
	return files
}

func jsonFile(path string, value object) pack.File {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		panic(err) // The values are literals of this package.
	}
	return pack.File{Name: path, Data: append(data, '\n')}
}
