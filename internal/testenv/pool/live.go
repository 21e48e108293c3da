package pool

import (
	"errors"
	"net/rpc"
	"os"
	"runtime"
	"syscall"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// Images gets those of live pods, for all workers.
type Images func(reference string) (*protocol.Image, error)

// Get is [protocol.GetImage].
func (get Images) Get(reference string, image *protocol.Image) error {
	found, err := get(reference)
	if err == nil {
		*image = *found
	}
	return err
}

// serve returns a worker's end of a new connection.
func (get Images) serve() (*os.File, error) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	server := rpc.NewServer()
	if err := errors.Join(err, server.Register(get)); err != nil {
		return nil, err
	}
	go server.ServeConn(os.NewFile(uintptr(ends[0]), "images"))
	return os.NewFile(uintptr(ends[1]), "images"), nil
}

// mostLive is how many applications run at once. They mostly wait, but one that is short of a core takes its peers for dead.
func mostLive() int { return 4 * runtime.GOMAXPROCS(0) }
