package build

// A Divider is a tree that knows enough of its default build for a test to need only a part of it.
type Divider interface {
	// Parts describes the targets of a configured tree, by name. It is nil if the tree cannot be divided.
	Parts() (map[string]Part, error)
}

// A Part is a target, and what is lost by leaving it out of a build.
type Part struct {
	Target
	// Default means that the default build makes it.
	Default bool
	// Writes means that it has commands which may write files that are neither its artifacts nor code.
	Writes bool
	// Aliased means that building it also gives its file other names, as for a library with a version.
	Aliased bool
	// ListsTests means that its tests are known only by asking its program.
	// ListsAtStart means that the test runner asks it, and not the build.
	ListsTests, ListsAtStart bool
	// Affixes is text that the project adds to the names of those tests.
	Affixes string
}
