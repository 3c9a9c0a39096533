package build

// A FlagTracer is a configured tree that knows where the flags of its compilations were set.
type FlagTracer interface {
	// FlagOrigins returns what is certain about the flags with which a source is compiled to an object, and the
	// files in which any other flag may be spelled. The paths are absolute. What cannot be read is left out.
	FlagOrigins(source, object string) (origins []FlagOrigin, buildFiles []string)
}

// A FlagOrigin is the line or the setting that gives some flags.
type FlagOrigin struct {
	// Flags have no space before their value. Any include folder is "-I" and its absolute
	// path. One that ends in "*" stands for all that start like it.
	Flags []string
	// File and Line are where the project sets them. If they are empty, Setting names one of the tree's.
	File    string
	Line    int
	Setting string
}
