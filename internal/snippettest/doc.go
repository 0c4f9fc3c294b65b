// Package snippettest pastes each snippet into a real program, and runs it against a mock API on loopback.
package snippettest
