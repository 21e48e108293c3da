package pool

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/testenv/container/sandbox"
)

// A Fallback says what to do on a system that gives seatrial no user namespaces.
type Fallback struct {
	// AllowUnisolated lets the operator run as a plain process if it cannot be confined either.
	AllowUnisolated bool
	// Warn is told how the operator will run, before it does.
	Warn func(string)
}

// fallBack picks the strongest confinement that works without user namespaces.
func (p *Pool) fallBack(fallback Fallback) error {
	cause := sandbox.Check(p.sweeper)
	if cause != nil && !fallback.AllowUnisolated {
		return fmt.Errorf("the operator was not started, since it could reach your files and your network: this system gives seatrial no user namespaces, and %w.\n\n"+
			"To run it all the same, pass --allow-unisolated, or put \"allowUnisolated: true\" in seatrial.yaml. To isolate it, %s", cause, namespaceAdvice())
	}
	p.setup.Isolated, p.setup.Unconfined = false, cause != nil
	note := "This system gives seatrial no user namespaces, so Landlock and seccomp confine the operator, and its own ports are open to your network. To isolate it fully, "
	if p.setup.Unconfined {
		note = "The operator runs as a plain process and can reach your files and your network, since this system cannot confine it. To isolate it, "
	}
	p.Notes = append(p.Notes, note+namespaceAdvice())
	fallback.Warn(note + namespaceAdvice())
	return nil
}

// explain adds to a startup error how the lack of user namespaces may have caused it.
func (p *Pool) explain(err error) error {
	lacks := "It then has no files at fixed paths, such as /var/run/secrets."
	if !p.setup.Unconfined {
		lacks += " It can write only under its $HOME and $TMPDIR, and of your files it can read only those under \"files\" in seatrial.yaml."
	}
	return fmt.Errorf("%w\n\nThis system gives seatrial no user namespaces, so the operator had no file system of its own. %s If it needs more, %s", err, lacks, namespaceAdvice())
}
