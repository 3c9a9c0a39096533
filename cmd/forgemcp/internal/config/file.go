package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// ignoredKey is a key of LocalForge's that changes nothing here.
type ignoredKey struct {
	names string // separated by spaces
	// same is the value that asks for what the server does anyway.
	same    string
	instead string
}

var ignoredKeys = []ignoredKey{
	{"kill_children_on_exit", "true", "every process ends with the server"},
	{"state_file", "", "todos are kept in the state folder (--state-dir)"},
	{"log_to_client", "false", "the client chooses, with logging/setLevel"},
	{"call_log", "false", "calls are logged on stderr (--log-level)"},
	{"execute_background_after_seconds", "0", "process__start runs a command in the background"},
	{"max_read_chars max_inline_output_bytes max_result_bytes edit_diff_max_bytes spill_dir", "", "each call's max_bytes bounds its result"},
	{"edit_checks edit_check_timeout_seconds", "", "an edit's check argument returns diagnostics"},
	{"load_project_instructions project_instruction_files max_project_instruction_bytes", "false", "no file is added to the server's instructions"},
	{"structured_content", "true", "results always have structured content"},
	{"advanced_features", "false", "toolsets chooses the tools"},
	{"require_absolute_paths", "false", "relative paths start at the workspace"},
	{"network_hosts approval_ttl_seconds", "", "LocalForge has dropped it too"},
}

// readFile gives the file's values to the settings that have none yet.
func (c *Config) readFile() error {
	info, err := os.Stat(c.File)
	if err == nil && !info.Mode().IsRegular() {
		return errors.New("is not a file")
	}
	raw, err := os.ReadFile(c.File)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot be read: %w", e.Err)
	}
	values, err := parseFile(raw)
	if err != nil {
		return err
	}
	byKey := map[string]*setting{}
	for _, s := range c.settings {
		byKey[s.fileKey()] = s
	}
	delete(byKey, "config")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		s := byKey[key]
		if key == "shell" { // LocalForge's first name for it
			s = byKey["default_shell"]
		}
		if s == nil {
			err = c.ignore(key, values[key], slices.Sorted(maps.Keys(byKey)))
		} else if s.source == "" {
			err = s.take(values[key])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseFile takes a JSON object in any encoding that an editor may have saved it in.
func parseFile(raw []byte) (map[string]any, error) {
	document, err := textpos.Decode(raw)
	if err != nil {
		return nil, errors.New("is not text")
	}
	text := []byte(document.Text)
	if e, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("is not JSON: line %d: %w", bytes.Count(text[:e.Offset], []byte("\n"))+1, e)
	}
	var values map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&values) != nil || values == nil {
		return nil, errors.New("must hold one JSON object")
	}
	return values, nil
}

// ignore warns of a key that is known but not honoured, and refuses any other.
func (c *Config) ignore(key string, value any, known []string) error {
	for _, k := range ignoredKeys {
		if slices.Contains(strings.Fields(k.names), key) {
			if value != nil && fmt.Sprint(value) != k.same {
				c.Warnings = append(c.Warnings, fmt.Sprintf("the setting %s is not honoured: %s", key, k.instead))
			}
			return nil
		}
	}
	if near := fault.Nearest(key, known, 1); len(near) > 0 {
		return fmt.Errorf("has the unknown key %q; did you mean %q?", key, near[0])
	}
	return fmt.Errorf("has the unknown key %q", key)
}

func (s *setting) fileKey() string { return cmp.Or(s.key, strings.ReplaceAll(s.flag, "-", "_")) }

// take notes a value from the file, as the texts that flags would have given.
func (s *setting) take(value any) error {
	items, isList := value.([]any)
	object, isObject := value.(map[string]any)
	switch {
	case value == nil:
		return nil
	case isList && s.value.split == nil, isObject && s.value.kind != pairsKind:
		return s.wrongType()
	case !isList && !isObject:
		items = []any{value}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		text, ok := scalar(object[name])
		if !ok {
			return s.wrongType()
		}
		items = append(items, name+"="+text)
	}
	s.source = "file"
	for _, item := range items {
		text, ok := scalar(item)
		if !ok {
			return s.wrongType()
		}
		s.texts = append(s.texts, text)
	}
	return nil
}

func (s *setting) wrongType() error {
	takes := cmp.Or(strings.Join(s.value.choices, "|"), s.value.kind)
	return fmt.Errorf("has a value of the wrong type for %s, which takes: %s", s.fileKey(), takes)
}

func scalar(value any) (text string, ok bool) {
	switch value.(type) {
	case string, bool, json.Number:
		return fmt.Sprint(value), true
	}
	return "", false
}
