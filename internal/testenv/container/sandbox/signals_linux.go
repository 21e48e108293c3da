package sandbox

import (
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// signalRules do what Landlock does from abiSignals on.
func signalRules() (rules []rule) {
	for call, signal := range map[int32]uint32{
		unix.SYS_KILL: 1, unix.SYS_TKILL: 1, unix.SYS_TGKILL: 2,
		unix.SYS_RT_SIGQUEUEINFO: 1, unix.SYS_RT_TGSIGQUEUEINFO: 2, unix.SYS_PIDFD_SEND_SIGNAL: 1,
	} {
		// 0 sends nothing. Go preempts its threads with SIGURG all the time, and others ignore it.
		rules = append(rules, ask.on(call, not(signal, 0), not(signal, uint32(unix.SIGURG))))
	}
	return rules
}

func (g guard) signal(c *call) (err error) {
	target := c.intArg(0)
	if c.number == unix.SYS_PIDFD_SEND_SIGNAL {
		if target, err = c.fdInfo(target, "Pid", 10); err != nil {
			return err
		}
		if target <= 0 { // it has ended
			return unix.ESRCH
		}
	}
	// The program has a session of its own, so a group is wholly its own or wholly foreign.
	inGroup := func(member procfs.Proc) bool {
		group, _ := unix.Getpgid(member.PID)
		return group == -target
	}
	switch {
	case target == 0, target > 0 && g.program.Owns(target), target < -1 && slices.ContainsFunc(g.program.Members(), inGroup):
		return nil
	case unix.Kill(target, 0) == unix.ESRCH:
		return unix.ESRCH
	default:
		return unix.EPERM
	}
}
