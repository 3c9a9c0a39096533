package compdb

// IncludeFolders returns the absolute folders that a unit's command adds to the search for headers.
func (u *Unit) IncludeFolders() (folders []string) {
	for _, option := range []string{"-iquote", "-I", "-isystem", "-idirafter"} {
		for _, value := range u.flags.values(option) {
			folders = append(folders, u.flags.folder(value))
		}
	}
	return folders
}
