package gocover

import (
	"os"
	"path/filepath"
	"syscall"
)

// Env has the path of the counters' file, as the operator sees it. Without it, the operator counts for no one.
const Env = "SEATRIAL_COUNTERS"

// Counters has a byte for each block, which the operator sets. Nil counts nothing.
type Counters []byte

// Share makes the file, and maps it for the rest of this process's life.
func Share(path string, blocks int) (Counters, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := file.Truncate(int64(blocks)); err != nil {
		return nil, err
	}
	return syscall.Mmap(int(file.Fd()), 0, blocks, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
}

// Take returns the blocks that have run since the last call.
func (c Counters) Take() (blocks []int) {
	for i, ran := range c {
		if ran != 0 {
			blocks, c[i] = append(blocks, i), 0
		}
	}
	return blocks
}

// sharing is the package that is added to the operator. It must compile under the oldest go.mod.
const sharing = `package seatrialcounters

import (
	"os"
	"syscall"
)

var All = func() []byte {
	const blocks = %d
	if file, err := os.OpenFile(os.Getenv(%q), os.O_RDWR, 0); err == nil {
		defer file.Close()
		if shared, err := syscall.Mmap(int(file.Fd()), 0, blocks, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED); err == nil {
			return shared
		}
	}
	return make([]byte, blocks)
}()
`
