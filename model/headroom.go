package model

import (
	"errors"

	"ratetop/model/headroom"
)

// Headroom returns the peaks. It needs Options.Step, and fails if that makes too many cells.
func (e *Engine) Headroom() (headroom.Table, error) {
	if e.peaks == nil {
		return headroom.Table{}, errors.New("no step was given")
	}
	return e.peaks.Table(e.core.Keys())
}
