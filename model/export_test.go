package model

// WithoutShortcuts makes an engine take the plain path for every limit.
func WithoutShortcuts(o Options) Options {
	o.quietBelow = -1
	return o
}

// The caps, for tests that pass them.
const MaxKeys, MaxEndpoints, MaxPoints = maxKeys, maxEndpoints, maxPoints
