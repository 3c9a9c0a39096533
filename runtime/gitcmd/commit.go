package gitcmd

import "context"

// Commit returns the whole hash of the commit that a client's revision names.
func (g *Git) Commit(ctx context.Context, revision string) (string, error) {
	if err := CheckRevision(revision); err != nil {
		return "", err
	}
	return g.commit(ctx, revision)
}
