//go:build !unix

package ui

import (
	"sync/atomic"

	tea "github.com/charmbracelet/bubbletea"
)

func suspend() tea.Cmd { return nil }

func retakeOnContinue(*tea.Program, *atomic.Bool) (stop func()) { return func() {} }
