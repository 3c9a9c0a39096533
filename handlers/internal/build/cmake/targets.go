package cmake

import (
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Targets implements [build.Tree].
func (t *Tree) Targets() ([]build.Target, error) {
	described, err := t.targets()
	targets := make([]build.Target, len(described))
	for i, target := range described {
		targets[i] = plainTarget(target)
	}
	return targets, err
}

// Target implements [build.Tree]. One that a generator adds, such as install, makes nothing.
func (t *Tree) Target(name string) (build.Target, error) {
	model, err := t.model()
	switch {
	case err != nil:
		return build.Target{}, err
	case model.Has(name):
		target, err := t.DescribeTarget(name)
		return plainTarget(target), err
	case t.hasBuiltIn(name):
		return build.Target{Name: name}, nil
	}
	return build.Target{}, t.noSuchTarget(name, model)
}

func plainTarget(target fileapi.Target) build.Target {
	plain := build.Target{
		Name: target.Name, Artifacts: target.Artifacts, Sources: target.Sources, Compiled: target.Compiled,
		Definitions: target.Definitions, Dependencies: target.Dependencies, Described: target.Described,
	}
	switch target.Type {
	case "EXECUTABLE":
		plain.Kind = build.Executable
	case "SHARED_LIBRARY":
		plain.Kind = build.SharedLibrary
	case "MODULE_LIBRARY":
		plain.Kind = build.Module
	}
	return plain
}

// TargetNames returns the sorted names of the targets, which callers share, and the configuration that has them.
func (t *Tree) TargetNames() (names []string, configuration string, err error) {
	model, err := t.model()
	if err != nil {
		return nil, "", err
	}
	return model.Names, model.Configuration, nil
}

// DescribeTarget returns all that CMake says of a target that the tree has.
func (t *Tree) DescribeTarget(name string) (fileapi.Target, error) {
	model, err := t.model()
	if err != nil {
		return fileapi.Target{}, err
	}
	target, err := model.Target(name)
	if err != nil {
		return target, t.damagedReply()
	}
	return target, nil
}

// CompileFlags implements [build.Varier].
func (t *Tree) CompileFlags(target string) ([][]string, error) {
	model, err := t.model()
	if err != nil {
		return nil, err
	}
	groups, err := model.CompileFlags(target)
	if err != nil {
		return nil, t.damagedReply()
	}
	return groups, nil
}

// model returns the target list of the tree's configuration.
func (t *Tree) model() (*fileapi.Model, error) {
	if t.reply == nil {
		return nil, fault.New(errcode.NotConfigured, "%s was configured without asking CMake for its targets", t.relDir).
			WithHint("cmake__configure or cmake__build adds that, and keeps the tree's settings")
	}
	model, err := t.reply.Model(t.source, t.dir, t.configuration)
	if err != nil {
		return nil, t.damagedReply()
	}
	return model, nil
}

// targets returns every target of the tree's configuration. It reads a file for each, once for each reply.
func (t *Tree) targets() ([]fileapi.Target, error) {
	model, err := t.model()
	if err != nil {
		return nil, err
	}
	if t.targetsOf == model {
		return t.allTargets, nil
	}
	targets, err := model.Targets()
	if err != nil {
		return nil, t.damagedReply()
	}
	t.allTargets, t.targetsOf = targets, model
	return targets, nil
}

func (t *Tree) damagedReply() error {
	return fault.New(errcode.NotConfigured,
		"CMake's description of the targets in %s is damaged, or is being rewritten", t.relDir).
		WithHint("cmake__configure writes it again")
}
