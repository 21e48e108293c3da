//go:build !linux

package container

import "errors"

func running(int) bool { return false }

// Isolate needs Linux.
func Isolate(string, string) (Runtime, error) {
	return nil, errors.New("only Linux has user namespaces")
}
