package watch

// An Access is something that a process did to a watched file. The system does not say which process.
type Access struct {
	Path string
	Kind AccessKind
	// Folder means that Path is a folder, which is opened to list it.
	Folder bool
	// Direct means that the file itself is watched. If its folder is too, there are two accesses.
	Direct bool
}

// An AccessKind says what was done.
type AccessKind int

const (
	// Opened includes starting a program and loading a library. It leaves out stat, and opening what is not there.
	Opened AccessKind = iota
	// Closed ends an opening that was for reading. A program is closed when its process ends.
	Closed
	Written
)
