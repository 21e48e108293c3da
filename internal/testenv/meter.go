package testenv

import (
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/container"
)

// A meter adds up the processor time of the worker, and of each process of the operator.
type meter struct {
	mu sync.Mutex
	// operator is what has not been taken. process was the last to be read, and had used read by then.
	operator, read time.Duration
	process        *container.Process
	cluster        time.Duration
}

// note must be called before a process is killed, which takes its time along.
func (m *meter) note(process *container.Process) {
	if process == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if process != m.process {
		m.process, m.read = process, 0
	}
	used := max(m.read, process.CPUTime())
	m.operator, m.read = m.operator+used-m.read, used
}

// take returns what was used since the last call.
func (m *meter) take(process *container.Process) (operator, cluster time.Duration) {
	m.note(process)
	m.mu.Lock()
	defer m.mu.Unlock()
	now := cpuTime()
	operator, cluster = m.operator, now-m.cluster
	m.operator, m.cluster = 0, now
	return operator, cluster
}
