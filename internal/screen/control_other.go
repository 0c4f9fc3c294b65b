//go:build !unix

package screen

import "os/exec"

func control(*exec.Cmd) {}
