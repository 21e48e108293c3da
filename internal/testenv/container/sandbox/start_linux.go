package sandbox

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
)

// Start runs a program under the policy, as [supervisor.Start] does without one.
func (p Policy) Start(command supervisor.Command, output *os.File, sweeper *janitor.Janitor) (*supervisor.Process, error) {
	version, err := landlockABI()
	if err != nil && !p.SignalsOnly {
		return nil, err
	}
	return p.start(version, command, output, sweeper)
}

func (p Policy) start(version abi, command supervisor.Command, output *os.File, sweeper *janitor.Janitor) (_ *supervisor.Process, err error) {
	if !p.SignalsOnly {
		if p.Dir, err = filepath.EvalSymlinks(p.Dir); err != nil {
			return nil, err
		}
	}
	restrictions := supervisor.Restrictions{Unprivileged: !p.SignalsOnly}
	if restrictions.Filter, err = p.filter(version); err != nil {
		return nil, err
	}
	if restrictions.Ruleset, err = p.ruleset(version); err != nil {
		return nil, err
	}
	defer restrictions.Ruleset.Close()
	process, err := supervisor.Start(command, restrictions, output, sweeper)
	if err == nil && process.Listener != nil {
		go serve(process.Listener, guard{Policy: p, program: process}.judge)
	}
	return process, err
}

// Check returns why no program can be confined here, or nil if one can.
func Check(sweeper *janitor.Janitor) error {
	return Policy{Dir: sweeper.Dir, Readable: []string{"/"}}.Try(sweeper)
}

// Try runs a shell under the policy, to find out whether the system can enforce it.
func (p Policy) Try(sweeper *janitor.Janitor) error {
	output, write, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	const script = "kill -s CONT $$ && echo works && kill -s STOP $$"
	shell, err := p.Start(supervisor.Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}}, write, sweeper)
	_ = write.Close()
	if err != nil {
		return err
	}
	defer shell.Wait()
	defer shell.Kill()
	if said, _ := bufio.NewReader(output).ReadString('\n'); said != "works\n" {
		return fmt.Errorf("a shell does not work under Landlock and seccomp (it said %q)", said)
	}
	if p.SignalsOnly {
		return nil
	}
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", shell.PID))
	if err != nil {
		return fmt.Errorf("the arguments of a child's system calls cannot be read, as when kernel.yama.ptrace_scope is above 1: %w", err)
	}
	return memory.Close()
}
