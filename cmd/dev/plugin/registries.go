package plugin

import (
	_ "embed"
	"fmt"

	"forgemcp.example/forgemcp/cmd/dev/pack"
	"forgemcp.example/forgemcp/gen/skill"
)

const (
	// registryName is the module's domain in reverse, as the MCP registry wants it.
	registryName = "example.forgemcp/" + name
	// ServerSchema is the version of the registry's schema that ServerJSON follows.
	ServerSchema = "2025-12-11"

	workspaceHelp = "The folder of the C or C++ project."
)

//go:embed launcher.cjs
var launcher []byte

// Bundle returns the files of a platform's MCPB bundle. A desktop host has no current project, so it asks for one.
func (r Release) Bundle(p Platform, binary []byte) []pack.File {
	program := p.program("server", binary)
	os, _ := p.node()
	return r.withLegal("", program, jsonFile("manifest.json", r.credited(object{
		"manifest_version": "0.3",
		"display_name":     title,
		"server": object{"type": "binary", "entry_point": program.Name, "mcp_config": object{
			"command": "${__dirname}/" + program.Name,
			"args":    append([]string{"--workspace", "${user_config.workspace}"}, serverArgs...),
		}},
		"user_config": object{
			"workspace": object{"type": "directory", "title": "Project", "description": workspaceHelp,
				"required": true},
		},
		"compatibility":     object{"platforms": []string{os}},
		"tools_generated":   true,
		"prompts_generated": true,
	})))
}

func (p Platform) npmName() string {
	os, cpu := p.node()
	return fmt.Sprintf("@%s/%s-%s", name, os, cpu)
}

// NPMProgram returns the name, as npm pack gives it, and the files of the package that has a platform's program.
func (r Release) NPMProgram(p Platform, binary []byte) (tarball string, files []pack.File) {
	os, cpu := p.node()
	about := r.credited(object{"name": p.npmName(), "os": []string{os}, "cpu": []string{cpu}, "preferUnplugged": true})
	return fmt.Sprintf("%s-%s-%s-%s.tgz", name, os, cpu, r.Version),
		r.withLegal("package/", p.program("package/bin", binary), jsonFile("package/package.json", about))
}

// NPMLauncher is NPMProgram for the package that users name. Of its optional dependencies npm
// installs the one that suits the machine, so no install script is needed.
func (r Release) NPMLauncher(platforms []Platform) (tarball string, files []pack.File) {
	programs := object{}
	for _, p := range platforms {
		programs[p.npmName()] = r.Version
	}
	const script = "bin/" + name + ".cjs"
	readme := fmt.Sprintf("# %s\n\n%s\n\nIn your project, run `%s doctor`, and then `%[3]s setup --help`.\n",
		title, skill.Summary, name)
	return fmt.Sprintf("%s-%s.tgz", name, r.Version), r.withLegal("package/",
		pack.File{Name: "package/" + script, Data: launcher, Executable: true},
		pack.File{Name: "package/README.md", Data: []byte(readme)},
		jsonFile("package/package.json", r.credited(object{
			"bin": object{name: script}, "engines": object{"node": ">=18"},
			"optionalDependencies": programs, "mcpName": registryName,
		})),
	)
}

// ServerJSON returns the entry for the MCP registry, which points to the npm launcher.
func (r Release) ServerJSON() pack.File {
	return jsonFile("server.json", r.manifest(object{
		"$schema": "https://static.modelcontextprotocol.io/schemas/" + ServerSchema + "/server.schema.json",
		"name":    registryName,
		"title":   title,
		"packages": []object{{
			"registryType": "npm", "identifier": name, "version": r.Version, "transport": object{"type": "stdio"},
			"packageArguments": []object{
				{"type": "named", "name": serverArgs[0], "value": serverArgs[1]},
				{"type": "named", "name": "--workspace", "format": "filepath", "description": workspaceHelp},
			},
		}},
	}))
}
