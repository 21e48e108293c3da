package outside

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/container"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// A service is one entry of the user's.
type service struct {
	protocol.Service
	world *World
	hosts []protocol.Host
	// backend answers its HTTP calls.
	backend http.RoundTripper
	// current is nil for fixed replies.
	current atomic.Pointer[instance]
}

// An instance is one run of a service's command.
type instance struct {
	*container.Process
	port string
	log  container.Log
}

func newService(w *World, config protocol.Service) (*service, error) {
	s := &service{Service: config, world: w}
	for _, text := range config.Hosts {
		host, err := protocol.ParseHost(text)
		if err != nil {
			return nil, err
		}
		s.hosts = append(s.hosts, host)
	}
	// A fake that serves one connection at a time must not be left waiting on an idle one.
	s.backend = &http.Transport{
		DisableKeepAlives: true, DisableCompression: true, ResponseHeaderTimeout: w.Patience,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return s.dial() },
	}
	return s, nil
}

func (s *service) errorf(format string, args ...any) error {
	return fmt.Errorf("the service for %s %s", s.Hosts[0], fmt.Sprintf(format, args...))
}

func (s *service) start() error {
	if len(s.Command) == 0 {
		return nil
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	i := &instance{}
	_, i.port, _ = net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	i.log.Copy = &cappedWriter{exceeded: func() {
		s.world.fail(s.errorf("has printed more than %d MB in one case; have it log less", mostOutput>>20))
	}}
	if i.Process, err = s.world.launch(s.UserCommand, i.port, nil, &i.log); err != nil {
		return s.errorf("cannot run: %v", err)
	}
	s.current.Store(i)
	// A database listens before it is ready, so it must also have come to rest.
	const interval, restingPolls, restLimit = 4 * time.Millisecond, 3, 2 * time.Second
	var listening time.Duration
	for waited, resting := time.Duration(0), 0; resting < restingPolls && listening < restLimit; waited += interval {
		time.Sleep(interval)
		switch err := s.world.Err(); {
		case err != nil:
			return err
		case listening > 0:
			if listening, resting = listening+interval, resting+1; i.Running() {
				resting = 0
			}
		case waited > s.world.Patience:
			return s.errorf("does not listen on 127.0.0.1:$PORT after %s; have it read its port from that variable.%s", s.world.Patience, tailOf(&i.log))
		default:
			if conn, err := s.dial(); err == nil {
				listening = interval
				_ = conn.Close()
			}
		}
	}
	return nil
}

func (s *service) stop() {
	if i := s.current.Swap(nil); i != nil {
		i.Kill()
	}
}

func (s *service) dial() (net.Conn, error) {
	i := s.current.Load()
	if i == nil {
		return nil, net.ErrClosed
	}
	return net.Dial("tcp", "127.0.0.1:"+i.port)
}

func (s *service) isRunning() bool {
	i := s.current.Load()
	return i != nil && i.Running()
}

func (s *service) exitError() error {
	if i := s.current.Load(); i != nil {
		if status, exited := i.Exited(); exited {
			return s.errorf("has ended (%s); it must keep running, in the foreground.%s", status, tailOf(&i.log))
		}
	}
	return nil
}

func tailOf(log *container.Log) string {
	lines := log.Tail()
	if len(lines) == 0 {
		return " It printed nothing."
	}
	return " The end of its output:\n    " + strings.Join(lines, "\n    ")
}

var portVariable = regexp.MustCompile(`\$PORT(_\d+)?\b`)

// launch runs a command with the user's environment. Without a port of its own, $PORT is that of the first service that has one.
func (w *World) launch(command protocol.UserCommand, port string, stdout *os.File, log *container.Log) (*container.Process, error) {
	variables := map[string]string{"TMPDIR": w.Dir, "PORT": port}
	for n, s := range w.services {
		if i := s.current.Load(); i != nil {
			if variables[fmt.Sprint("PORT_", n+1)] = i.port; variables["PORT"] == "" {
				variables["PORT"] = i.port
			}
		}
	}
	cmd := supervisor.Command{Dir: command.Dir, User: w.User}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, isOurs := variables[name]
		return isOurs || name == protocol.WorkerEnv
	})
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	for _, word := range command.Command {
		cmd.Args = append(cmd.Args, portVariable.ReplaceAllStringFunc(word, func(name string) string { return variables[name[1:]] }))
	}
	var err error
	if cmd.Path, err = command.Executable(); err != nil {
		return nil, err
	}
	return container.Start(container.OfUser(cmd, stdout), log, w.Janitor)
}

// A cappedWriter only counts.
type cappedWriter struct {
	written  int
	exceeded func()
}

func (c *cappedWriter) Write(data []byte) (int, error) {
	if c.written += len(data); c.written > mostOutput {
		c.exceeded()
	}
	return len(data), nil
}
