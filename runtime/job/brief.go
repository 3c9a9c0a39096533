package job

import "context"

// SetBrief gives the job that ctx belongs to shorter forms of some members of its result, by their names there.
// They are for the calls that do not raise max_bytes, so a later call for the same job can still have all.
func SetBrief(ctx context.Context, members map[string]any) {
	if j, ok := ctx.Value(key{}).(*Job); ok {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.brief = members
	}
}

// Brief returns what [SetBrief] was given. Read-only.
func (j *Job) Brief() map[string]any {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.brief
}
