//go:build !linux

package pool

import "syscall"

func namespaces() *syscall.SysProcAttr { return nil }

func namespaceAdvice() string { return "run seatrial in a Linux virtual machine." }

// availableMemory is a guess that any development machine meets.
func availableMemory() int64 { return 4 << 30 }

// freeMemory is not known, so no worker is started on the strength of it.
func freeMemory() int64 { return 0 }

func liveNamespaces(bool) *syscall.SysProcAttr { return nil }

func mapIDs(int) error { return nil }

func hasAllIDs() bool { return false }

func hostPID(_, inside int) int { return inside }
