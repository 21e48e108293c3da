//go:build !linux

package container

import "errors"

// threads cannot be looked at here.
type threads struct{}

func (*threads) running(int) bool { return false }

func (*threads) close() {}

// Isolate needs Linux.
func Isolate(string, string) (Runtime, error) {
	return nil, errors.New("only Linux has user namespaces")
}
