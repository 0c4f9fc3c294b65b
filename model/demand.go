package model

type demand struct{}

func (e *Engine) record(s *step) {}
