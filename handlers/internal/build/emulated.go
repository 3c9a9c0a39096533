package build

import "context"

// An Emulated is a configured tree that may build for another machine.
type Emulated interface {
	// Emulator returns the command that runs a target's program here, without that program. For the target "" it is
	// the project's usual one. It is nil if there is none, or none is needed. It may run the project's code.
	Emulator(ctx context.Context, target string) ([]string, error)
}

// EmulatorOf is [Emulated.Emulator] for any tree.
func EmulatorOf(ctx context.Context, tree Tree, target string) ([]string, error) {
	if emulated, ok := tree.(Emulated); ok {
		return emulated.Emulator(ctx, target)
	}
	return nil, nil
}
