package workfs

// Generation counts the commits that changed files through this FS. Edits by other programs do not count.
func (w *FS) Generation() uint64 { return w.generation.Load() }

// CountCommit starts a new Generation.
func (w *FS) CountCommit() { w.generation.Add(1) }
