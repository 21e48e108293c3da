package container

import (
	"bytes"
	"fmt"
	"os"
)

func running(pid int) bool {
	tasks := fmt.Sprintf("/proc/%d/task/", pid)
	threads, _ := os.ReadDir(tasks)
	for _, thread := range threads {
		stat, _ := os.ReadFile(tasks + thread.Name() + "/stat")
		// The state follows the command's name, which may itself contain anything.
		state := stat[bytes.LastIndexByte(stat, ')')+1:]
		if bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D")) {
			return true
		}
	}
	return false
}
