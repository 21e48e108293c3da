package world

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/trial"
)

// keep opens the world to its user, as a case has left it.
func (w *world) keep(mask func(string) string) (*trial.Kept, error) {
	w.gate.End()
	log, err := os.Create(w.logFile())
	if err == nil {
		err = w.keptLog.open(log, mask)
	}
	if err != nil {
		return nil, err
	}
	// The listener was made by the parent, and so is on the host's loopback even if this process is not.
	listener, err := net.FileListener(os.NewFile(trial.ListenerFD, "listener"))
	if err != nil {
		return nil, err
	}
	go forward(listener, strings.TrimPrefix(w.Config(trial.User).Host, "https://"))

	kept := &trial.Kept{Kubeconfig: filepath.Join(w.setup.Dir, "kubeconfig"), Log: w.logFile()}
	if process := w.process.Load(); process != nil {
		if _, exited := process.Exited(); !exited {
			kept.PID = process.PID()
		}
	}
	kubeconfig, err := w.kubeconfig("https://"+listener.Addr().String(), w.namespace)
	if err != nil {
		return nil, err
	}
	return kept, os.WriteFile(kept.Kubeconfig, kubeconfig, 0o600)
}

func (w *world) logFile() string { return filepath.Join(w.setup.Dir, "operator.log") }

// forward passes connections on as they are, so the API server itself checks who calls.
func forward(listener net.Listener, address string) {
	for {
		outer, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = outer.Close() }()
			inner, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(inner, outer)
				_ = inner.Close()
			}()
			_, _ = io.Copy(outer, inner)
		}()
	}
}
