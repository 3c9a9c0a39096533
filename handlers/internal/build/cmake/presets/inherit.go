package presets

import (
	"maps"
	"slices"
)

// inheritAll fills in every draft of one kind, and returns them by name.
func inheritAll(drafts []*draft) (map[string]*draft, error) {
	byName := make(map[string]*draft, len(drafts))
	for _, d := range drafts {
		if byName[d.name] != nil {
			return nil, d.errorf("the name is used twice")
		}
		byName[d.name] = d
	}
	for _, d := range drafts {
		if err := d.inherit(byName); err != nil {
			return nil, err
		}
	}
	return byName, nil
}

// inherit takes what the draft lacks from its parents; the first to have a field wins.
func (d *draft) inherit(byName map[string]*draft) error {
	switch d.state {
	case visited:
		return nil
	case visiting:
		return d.errorf("it inherits from itself")
	}
	d.state = visiting
	var parents Names
	if err := decode(d.fields["inherits"], &parents); err != nil {
		return d.errorf("inherits must be a name or a list of names")
	}
	for _, name := range parents {
		parent := byName[name]
		if parent == nil {
			return d.errorf("it inherits from %q, which does not exist", name)
		}
		if err := parent.inherit(byName); err != nil {
			return err
		}
		d.fields = merge(d.fields, parent.fields, "")
	}
	// A null condition blocks the parents' conditions, and is not passed on.
	if d.fields["condition"] == nil {
		delete(d.fields, "condition")
	}
	d.state = visited
	return nil
}

// merge returns own with what it lacks taken from parent. The path says where
// in a preset the two objects are.
func merge(own, parent object, path string) object {
	merged := object{}
	maps.Copy(merged, own)
	isMap := path == "/cacheVariables" || path == "/environment"
	for key, inherited := range parent {
		field := path + "/" + key
		value, has := own[key]
		switch {
		case isMap && has:
		case slices.Contains([]string{"/name", "/hidden", "/inherits", "/description", "/displayName"}, field):
		case !has || isEmpty(value):
			merged[key] = inherited
		case slices.Contains([]string{"/cacheVariables", "/environment", "/execution", "/filter", "/filter/include", "/filter/exclude"}, field):
			if ownObject, ok := value.(object); ok {
				parentObject, _ := inherited.(object)
				merged[key] = merge(ownObject, parentObject, field)
			}
		}
	}
	return merged
}

// isEmpty reports whether CMake takes the value as not given.
func isEmpty(value any) bool {
	list, isList := value.([]any)
	return value == "" || isList && len(list) == 0
}
