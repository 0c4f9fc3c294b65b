// Package fleettest drives the real binary against real servers on loopback: prometheus, promtool, victoria-metrics
// and victoria-logs. A test whose program is not on PATH is skipped, unless CI is true.
package fleettest
