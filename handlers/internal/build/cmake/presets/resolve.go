package presets

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// resolve turns the drafts into presets.
func (l *loader) resolve() (*Set, error) {
	bases, err := inheritAll(l.drafts[KindConfigure])
	if err != nil {
		return nil, err
	}
	set := &Set{Files: l.files}
	disabled := map[string]bool{}
	for _, d := range l.drafts[KindConfigure] {
		p := &Configure{}
		if err := l.finish(d, d, p); err != nil {
			return nil, err
		}
		if p.BinaryDir != "" && !p.Hidden {
			p.BinaryDir = hostfs.Abs(l.host.SourceDir, p.BinaryDir)
		}
		disabled[p.Name] = !p.Usable()
		set.Configure = append(set.Configure, p)
	}
	if set.Build, err = resolveDependents[Build](l, KindBuild, bases, disabled); err != nil {
		return nil, err
	}
	if set.Test, err = resolveDependents[Test](l, KindTest, bases, disabled); err != nil {
		return nil, err
	}
	return set, nil
}

type anyPreset interface{ common() *Preset }

// resolveDependents resolves the build or the test presets, which each stand
// on a configure preset.
func resolveDependents[T any, P interface {
	*T
	anyPreset
}](l *loader, kind Kind, bases map[string]*draft, disabled map[string]bool) ([]P, error) {
	if _, err := inheritAll(l.drafts[kind]); err != nil {
		return nil, err
	}
	var list []P
	for _, d := range l.drafts[kind] {
		name, _ := d.fields["configurePreset"].(string)
		base := bases[name]
		if d.fields["hidden"] == true {
			base = d
		} else if base == nil {
			return nil, d.errorf("its configure preset %q does not exist", name)
		}
		if env, ok := base.fields["environment"]; ok && d.fields["inheritConfigureEnvironment"] != false {
			d.fields = merge(d.fields, object{"environment": env}, "")
		}
		p := P(new(T))
		if err := l.finish(d, base, p); err != nil {
			return nil, err
		}
		if c := p.common(); c.Usable() && disabled[name] {
			c.Disabled = "its configure preset is hidden or disabled"
		}
		list = append(list, p)
	}
	return list, nil
}

// finish expands a draft's macros, evaluates its condition and decodes it into
// p. The base is the configure preset that gives ${generator}.
func (l *loader) finish(d, base *draft, p anyPreset) error {
	c := p.common()
	c.File = d.file
	fields := maps.Clone(d.fields)
	if variables, ok := fields["cacheVariables"].(object); ok {
		variables = maps.Clone(variables)
		maps.DeleteFunc(variables, func(_ string, value any) bool { return value == nil })
		fields["cacheVariables"] = variables
	}
	if fields["hidden"] != true {
		x := &expander{host: l.host, file: d.file, preset: d.name}
		x.generator, _ = base.fields["generator"].(string)
		x.environment, _ = fields["environment"].(object)
		for _, name := range slices.Sorted(maps.Keys(x.environment)) {
			if value, set := x.variable(name); set {
				c.Environment = append(c.Environment, name+"="+value)
			}
		}
		if condition, ok := fields["condition"]; ok && !x.holds(condition) {
			c.Disabled = "its condition is false on this host"
		}
		for _, key := range []string{
			"binaryDir", "toolchainFile", "cacheVariables", "targets", "nativeToolOptions",
			"overwriteConfigurationFile", "filter", "execution",
		} {
			fields[key] = x.expandAll(fields[key])
		}
		if x.vendor {
			c.Disabled = "it uses a $vendor{} macro"
		} else if x.err != nil {
			return d.errorf("%v", x.err)
		}
	}
	if err := decode(fields, p); err != nil {
		if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return d.errorf("%s", wrongType(e))
		}
		return d.errorf("%v", err)
	}
	return nil
}

// decode converts parsed JSON to a typed value.
func decode(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
