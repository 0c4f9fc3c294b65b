package model

import "context"

type demand struct{}

func (e *Engine) record(s *step) {}
func (e *Engine) WhatIf(ctx context.Context, key string, changes []Change) (WhatIf, error) {
	return WhatIf{}, nil
}
