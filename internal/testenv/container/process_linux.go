package container

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// threads keeps a process's files under /proc open. They are read every few
// milliseconds, and opening them would cost more than reading.
type threads struct {
	stats, children []*os.File
	buffer          [4096]byte
}

func (t *threads) running(pid int) bool {
	// Each thread's stat has the number of threads. If one ends as another starts, the number stays, but a read fails.
	const countField = 17
	if len(t.stats) == 0 || field(t.read(t.stats[0]), countField) != strconv.Itoa(len(t.stats)) {
		t.open(pid)
	}
	for _, stat := range t.stats {
		switch field(t.read(stat), 0) {
		case "R", "D":
			return true
		case "":
			t.close()
			return true // assume so until the next poll
		}
	}
	for _, children := range t.children { // a wrapper script's, or a tool that it calls
		for child := range strings.FieldsSeq(string(t.read(children))) {
			if pid, err := strconv.Atoi(child); err == nil && runsNow(pid) {
				return true
			}
		}
	}
	return false
}

// ended reports whether the process that running last looked at is gone, or only waits to be reaped.
func (t *threads) ended() bool {
	return len(t.stats) == 0 || len(t.stats) == 1 && field(t.read(t.stats[0]), 0) == "Z"
}

func runsNow(pid int) bool {
	var t threads
	defer t.close()
	return t.running(pid)
}

func (t *threads) open(pid int) {
	t.close()
	tasks := fmt.Sprintf("/proc/%d/task/", pid)
	all, _ := os.ReadDir(tasks) // a process that has ended has none
	for _, thread := range all {
		if stat, err := os.Open(tasks + thread.Name() + "/stat"); err == nil {
			t.stats = append(t.stats, stat)
		}
		if children, err := os.Open(tasks + thread.Name() + "/children"); err == nil {
			t.children = append(t.children, children)
		}
	}
}

func (t *threads) close() {
	for _, file := range slices.Concat(t.stats, t.children) {
		_ = file.Close() // it was only read
	}
	t.stats, t.children = nil, nil
}

// read returns nothing for a thread that has ended.
func (t *threads) read(file *os.File) []byte {
	n, _ := syscall.Pread(int(file.Fd()), t.buffer[:], 0) // ReadAt would ask again, to find the end
	return t.buffer[:max(n, 0)]
}

// field counts from the state. That follows the command's name, which may itself contain anything.
func field(stat []byte, index int) string {
	for word := range bytes.FieldsSeq(stat[bytes.LastIndexByte(stat, ')')+1:]) {
		if index == 0 {
			return string(word)
		}
		index--
	}
	return ""
}
