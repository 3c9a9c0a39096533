package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
)

// value parses a setting's text into its field of Config.
type value struct {
	kind string // as the help shows it
	// choices are all the texts that the setting takes, if it takes few.
	choices []string
	set     func(text string) error
	// split is there when the setting has several items. It finds them in a
	// flag or a variable, and set is called for each.
	split func(text string) []string
	// resolved is there when the same text may mean something else in another working folder.
	resolved func() string
	// private values are never printed: they may hold a host path.
	private bool
}

func text(field *string) value {
	return value{kind: "string", set: func(text string) error {
		*field = text
		return nil
	}}
}

func path(field *string) value {
	v := text(field)
	v.private = true
	return v
}

// program takes a name to look for, or a path from the working folder.
func program(field *string) value {
	v := path(field)
	v.resolved = func() string { return *field }
	v.set = func(text string) (err error) {
		if *field = text; filepath.Base(text) != text {
			*field, err = filepath.Abs(text)
		}
		return err
	}
	return v
}

func choice(field *string, choices ...string) value {
	return value{kind: "string", choices: choices, set: func(text string) error {
		*field = strings.ReplaceAll(strings.ToLower(text), "_", "-")
		if !slices.Contains(choices, *field) {
			return fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
		return nil
	}}
}

func list(field *[]string) value {
	split := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	}
	return value{kind: "list", split: split, set: func(text string) error {
		*field = append(*field, split(text)...)
		return nil
	}}
}

func paths(field *[]string) value {
	return value{kind: "paths", private: true, split: filepath.SplitList, set: func(text string) error {
		if text == "" {
			return errors.New("has an empty path")
		}
		*field = append(*field, text)
		return nil
	}}
}

const pairsKind = "NAME=VALUE"

// pairs takes NAME=VALUE, or a NAME whose value is that of getenv.
func pairs(field *map[string]string, getenv func(string) string) value {
	whole := func(text string) []string { return []string{text} }
	*field = map[string]string{}
	return value{kind: pairsKind, private: true, split: whole, set: func(text string) error {
		switch name, value, hasValue := strings.Cut(text, "="); {
		case name == "":
			return errors.New("must give a name")
		case hasValue:
			(*field)[name] = value
		case !isUnset(getenv(name)):
			(*field)[name] = getenv(name)
		}
		return nil
	}}
}

func boolean(field *bool) value {
	return value{kind: "bool", set: func(text string) error {
		switch strings.ToLower(text) {
		case "1", "true", "yes":
			*field = true
		case "0", "false", "no":
			*field = false
		default:
			return errors.New("must be true or false")
		}
		return nil
	}}
}

func integer(field *int, least, most int) value {
	return value{kind: "number", set: func(text string) (err error) {
		if *field, err = strconv.Atoi(text); err != nil || *field < least || *field > most {
			return fmt.Errorf("must be a whole number from %d to %d", least, most)
		}
		return nil
	}}
}

func seconds(field *time.Duration, least time.Duration) value {
	return duration(field, least, limit.MaxWait)
}

// lifetime is a time that no call waits out, so it may be long.
func lifetime(field *time.Duration) value { return duration(field, time.Millisecond, 365*24*time.Hour) }

func duration(field *time.Duration, least, most time.Duration) value {
	return value{kind: "seconds", set: func(text string) error {
		n, err := strconv.ParseFloat(text, 64)
		if inRange := n >= least.Seconds() && n <= most.Seconds(); err != nil || !inRange {
			return fmt.Errorf("must be a number of seconds from %s to %s", inSeconds(least), inSeconds(most))
		}
		*field = time.Duration(n * float64(time.Second))
		return nil
	}}
}

func timeout(field *time.Duration) value { return seconds(field, time.Millisecond) }

func inSeconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }
