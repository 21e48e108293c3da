//go:build !linux

package launcher

import "errors"

var errNotLinux = SystemError{errors.New("only Linux has namespaces")}

// Prepare needs Linux.
func Prepare(string) error { return errNotLinux }

// NewSandbox needs Linux.
func NewSandbox(string) (*Sandbox, error) { return nil, errNotLinux }

// Do needs Linux.
func (*Sandbox) Do(func() error) error { return errNotLinux }

// Start needs Linux.
func (*Sandbox) Start(FileSystem, Command, Streams) (*Process, error) { return nil, errNotLinux }

// Exec needs Linux.
func (*Process) Exec(Command, Streams) (*Execution, error) { return nil, errNotLinux }
