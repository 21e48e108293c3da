package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
)

// Exec runs a command in a container, with env on top of the container's own variables, and returns its exit code.
func (r *Runtime) Exec(ctx context.Context, object *corev1.Pod, name string, args, env []string, streams launcher.Streams) (code int, _ error) {
	if c := r.find(object).container(name); c != nil {
		if running := c.running.Load(); running != nil {
			return running.exec(ctx, args, env, streams)
		}
	}
	return 0, fmt.Errorf("container not found (%q)", name)
}

func (r *Runtime) logOf(object *corev1.Pod, name string, previous bool) *log {
	c := r.find(object).container(name)
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if previous && c.status.State.Waiting == nil {
		return c.previousLog
	}
	return c.log
}

// PrintLog fails if the container has not run.
func (r *Runtime) PrintLog(ctx context.Context, object *corev1.Pod, options corev1.PodLogOptions, to io.Writer) error {
	found := r.logOf(object, options.Container, options.Previous)
	if found == nil {
		return errors.New("it has no log")
	}
	return found.print(ctx, to, options)
}

// LastLines are a few that a container has printed, in its last run if it has only just been started again.
func (r *Runtime) LastLines(object *corev1.Pod, name string) (lines []string) {
	const few, longest = 12, 500
	for _, previous := range []bool{false, true} {
		if found := r.logOf(object, name, previous); found != nil && lines == nil {
			for _, text := range found.tail(few) {
				lines = append(lines, Shortened(strings.TrimRight(text, "\r\n"), longest))
			}
		}
	}
	return lines
}

// Shortened cuts between two words or at a quote, since a part of a secret would not be masked.
func Shortened(text string, longest int) string {
	if len(text) > longest {
		text = text[:strings.LastIndexAny(text[:longest], " \t\"")+1] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}

// Dial connects to a port on a pod's own loopback.
func (r *Runtime) Dial(object *corev1.Pod, port int) (conn net.Conn, _ error) {
	for _, c := range r.find(object).all() {
		if running := c.running.Load(); running != nil {
			err := running.sandbox.Do(func() (err error) {
				var second error
				if conn, err = net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port))); err != nil {
					if conn, second = net.Dial("tcp", net.JoinHostPort("::1", strconv.Itoa(port))); second == nil {
						return nil
					}
				}
				return cmp.Or(err, second)
			})
			return conn, err
		}
	}
	return nil, errors.New("no container of the pod runs")
}
