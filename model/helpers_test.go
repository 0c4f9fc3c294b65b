package model_test

import (
	"time"

	"ratetop/sources/simtest"
)

const ms = time.Millisecond

var callsOf, engineOf = simtest.CallsOf, simtest.EngineOf
