package pool

import (
	"net/rpc"
	"os"
	"runtime"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/testenv/socketpair"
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
	server := rpc.NewServer()
	if err := server.Register(get); err != nil {
		return nil, err
	}
	ours, theirs, err := socketpair.New()
	if err == nil {
		go server.ServeConn(ours)
	}
	return theirs, err
}

// mostLive is how many applications run at once. They mostly wait, but one that is short of a core takes its peers for dead.
func mostLive() int { return 4 * runtime.GOMAXPROCS(0) }
