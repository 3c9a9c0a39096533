//go:build linux || darwin

package proc

// The variables that tell a keeper what to trace, and where to put the dumps.
const tracingVariable, dumpsVariable = "TRACING", "DUMPS"

// keeperEnv returns the variables for the keeper of a watched program. w may be nil.
func (w *Watch) keeperEnv() []string {
	if w == nil || w.tracing == TraceNothing {
		return nil
	}
	dir, err := w.folder()
	if err != nil {
		return nil // Crashes gives the same error.
	}
	return []string{tracingVariable + "=" + string(w.tracing), dumpsVariable + "=" + dir}
}

// follow adds a keeper's descendants to the watch, until forget is called. w may be nil.
func (w *Watch) follow(keeper int) (forget func()) {
	if w == nil {
		return func() {}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.keepers[keeper] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.keepers, keeper)
	}
}
