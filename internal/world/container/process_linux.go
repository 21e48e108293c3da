package container

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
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
		children, _ := os.ReadFile(tasks + thread.Name() + "/children") // a wrapper script's, or a tool that it calls
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil && running(pid) {
				return true
			}
		}
	}
	return false
}
