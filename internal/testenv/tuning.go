package testenv

import (
	"runtime"
	"runtime/debug"
)

// Startup decodes each CRD many times. Under a tighter limit it would spend most of its time in garbage collection.
const startMemory, minMemory = 700 << 20, 380 << 20

// tuneProcess suits Go's heap to the API server, which allocates a lot and keeps little.
func tuneProcess() {
	debug.SetGCPercent(250)
	debug.SetMemoryLimit(startMemory)
	scheduleAsBatch()
}

// setMemoryLimit sets Go's memory limit in proportion to the live heap after the installation.
func setMemoryLimit() {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	debug.SetMemoryLimit(max(minMemory, 3*int64(stats.HeapAlloc)))
}
