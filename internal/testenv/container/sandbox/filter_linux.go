package sandbox

import (
	"fmt"
	"runtime"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A rule is a line of the seccomp filter. The first that matches decides, and a call that none matches is allowed.
type rule struct {
	call   int32
	action action
	// when must all hold.
	when []condition
}

// A condition tests the low 32 bits of an argument.
type condition struct {
	arg   uint32
	test  bpf.JumpTest
	value uint32
}

func is(arg, value uint32) condition   { return condition{arg, bpf.JumpEqual, value} }
func not(arg, value uint32) condition  { return condition{arg, bpf.JumpNotEqual, value} }
func has(arg, bits uint32) condition   { return condition{arg, bpf.JumpBitsSet, bits} }
func lacks(arg, bits uint32) condition { return condition{arg, bpf.JumpBitsNotSet, bits} }

type action uint32

const (
	allow action = unix.SECCOMP_RET_ALLOW
	// ask leaves the call to the guard.
	ask action = unix.SECCOMP_RET_USER_NOTIF
	// skip has the call succeed, and do nothing.
	skip action = unix.SECCOMP_RET_ERRNO
)

func fail(errno unix.Errno) action { return unix.SECCOMP_RET_ERRNO | action(errno) }

func (a action) on(call int32, when ...condition) rule {
	return rule{call: call, action: a, when: when}
}

// absent are the calls that fail as unimplemented, which programs have to handle anyway.
var absent = []int32{
	// io_uring does its work with no system call for a filter to see.
	unix.SYS_IO_URING_SETUP,
	// These reach the user's keys, and the shared memory and queues of other programs.
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
	unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
}

func (p Policy) rules(version abi) (rules []rule) {
	if version < abiSignals {
		rules = signalRules()
	}
	if p.SignalsOnly {
		return rules
	}
	for _, call := range absent {
		rules = append(rules, fail(unix.ENOSYS).on(call))
	}
	// ssh-agent and its like would hide their memory, and so their arguments, from the guard.
	rules = append(rules, skip.on(unix.SYS_PRCTL, is(0, unix.PR_SET_DUMPABLE), is(1, 0)))
	return append(append(rules, fileRules(version)...), networkRules()...)
}

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// newestCall is the last that the rules were written for. A later one may be another way to do what they forbid.
const newestCall = unix.SYS_FILE_SETATTR

func (p Policy) filter(version abi) ([]bpf.RawInstruction, error) {
	rules := p.rules(version)
	if len(rules) == 0 {
		return nil, nil
	}
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("seatrial has no seccomp filter for %s", runtime.GOARCH)
	}
	// The calls of a 32-bit program have other numbers. In namespaces it may run, with its signals unguarded.
	onOtherArchitecture := action(unix.SECCOMP_RET_KILL_PROCESS)
	if p.SignalsOnly {
		onOtherArchitecture = allow
	}
	// The offsets are those of struct seccomp_data.
	loadCall, loadArchitecture := bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.LoadAbsolute{Off: 4, Size: 4}
	program := []bpf.Instruction{
		loadArchitecture,
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: architecture, SkipTrue: 1},
		bpf.RetConstant{Val: uint32(onOtherArchitecture)},
		loadCall,
		bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: newestCall, SkipFalse: 1},
		bpf.RetConstant{Val: uint32(fail(unix.ENOSYS))},
	}
	for _, r := range rules {
		rest := uint8(2*len(r.when) + 1)
		program = append(program, loadCall, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(r.call), SkipFalse: rest})
		for _, c := range r.when {
			rest -= 2
			program = append(program, bpf.LoadAbsolute{Off: 16 + 8*c.arg, Size: 4}, bpf.JumpIf{Cond: c.test, Val: c.value, SkipFalse: rest})
		}
		program = append(program, bpf.RetConstant{Val: uint32(r.action)})
	}
	return bpf.Assemble(append(program, bpf.RetConstant{Val: uint32(allow)}))
}
