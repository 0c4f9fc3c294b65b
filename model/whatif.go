package model

import (
	"context"

	"ratetop/model/whatif"
)

// WhatIf replays the calls of the named key, or of all that were throttled, under some changes. With none, it ranks
// candidates. It needs Options.Demand, and fails only on a key or job that the input lacks, or when ctx ends.
func (e *Engine) WhatIf(ctx context.Context, key string, changes []whatif.Change) (whatif.WhatIf, error) {
	return e.demand.Replay(ctx, e.core, e.keyNamed(key), changes)
}
