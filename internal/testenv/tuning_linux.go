package testenv

import (
	"os"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// scheduleAsBatch keeps this process and its operator from preempting another worker with each message
// between them, which would leave every one of them with cold caches. New threads and processes inherit it.
func scheduleAsBatch() {
	threads, _ := procfs.AllThreads(os.Getpid())
	for _, thread := range threads {
		if policy, err := unix.SchedGetAttr(thread.PID, 0); err == nil && policy.Policy == unix.SCHED_NORMAL {
			policy.Policy = unix.SCHED_BATCH
			_ = unix.SchedSetAttr(thread.PID, policy, 0) // it only saves time
		}
	}
}

// lowerPriority lets an application have a core first. New threads and processes inherit it.
func lowerPriority() {
	const nice = 5                                // with more, a busy machine could starve the operator of its lease
	_ = unix.Setpriority(unix.PRIO_PGRP, 0, nice) // it has a process group of its own, and this reaches every thread in it
}
