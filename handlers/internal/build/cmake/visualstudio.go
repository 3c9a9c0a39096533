package cmake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"strings"
)

func isVisualStudio(generator string) bool { return strings.HasPrefix(generator, "Visual Studio") }

// findDeveloperEnv serves a tree whose cache, preset, variables or environment
// name cl or clang-cl. Such trees and presets come from an IDE, and count on it
// to set up the compiler's environment; only MSBuild does that by itself.
func (t *Tree) findDeveloperEnv(ctx context.Context, variables map[string]string) (err error) {
	if t.kit != nil || isVisualStudio(t.Generator()) {
		return nil
	}
	var compiler, architecture string
	for _, pair := range [][2]string{{"CXX", "CXX"}, {"C", "CC"}} {
		name, ofPreset := "CMAKE_"+pair[0]+"_COMPILER", ""
		if p := t.configurePreset; p != nil {
			ofPreset, architecture = string(p.CacheVariables[name]), string(p.Architecture)
		}
		compiler = cmp.Or(compiler, t.cache[name], variables[name], ofPreset, t.getenv(pair[1]))
	}
	t.developerEnv, err = t.system.Tools.DeveloperEnvironment(ctx, compiler, architecture)
	return err
}

// fitGeneratorToKit gives a new tree that has a cl-style kit that kit's generator,
// if nothing chose one, and tells a Visual Studio generator which compiler to
// use. It returns the generator.
func (t *Tree) fitGeneratorToKit(p *plan, generator string, variables map[string]string) string {
	if t.cache != nil || t.configurePreset != nil || t.kit == nil || t.kit.DriverMode != "cl" {
		return generator
	}
	if generator == "" && len(t.kit.Generators) > 0 {
		generator = t.kit.Generators[0]
		p.args = append(p.args, "-G", generator)
	}
	if variables["CMAKE_GENERATOR_PLATFORM"]+variables["CMAKE_GENERATOR_TOOLSET"]+variables["CMAKE_GENERATOR_INSTANCE"] == "" {
		p.args = append(p.args, t.kit.GeneratorArguments(generator)...)
	}
	return generator
}

// nativeTargets renames the built-in targets that IDE generators call otherwise.
func nativeTargets(generator string, targets []string) (native []string) {
	var names map[string]string
	if isVisualStudio(generator) || generator == "Xcode" {
		names = map[string]string{"all": "ALL_BUILD", "test": "RUN_TESTS"}
	}
	for _, target := range targets {
		native = append(native, cmp.Or(names[target], target))
	}
	return native
}

// ownPDBServer keeps a tree's mspdbsrv to itself. Builds otherwise share one,
// and would lose it when the job that happened to start it ends.
func (t *Tree) ownPDBServer() []string {
	if runtime.GOOS != "windows" {
		return nil
	}
	return []string{fmt.Sprintf("_MSPDBSRV_ENDPOINT_=forgemcp-%.8x", sha256.Sum256([]byte(t.dir)))}
}
