package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
)

// processes returns those that have the text in their environment or arguments.
func processes(text string) (pids []int) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		environment, _ := os.ReadFile(dir + "/environ")
		arguments, _ := os.ReadFile(dir + "/cmdline")
		if bytes.Contains(environment, []byte(text)) || bytes.Contains(arguments, []byte(text)) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestNothingOutlivesSIGKILL(t *testing.T) {
	t.Parallel()
	run := seatrial(t, t.TempDir(), "run", "--checks", "update", "--workers", "2")
	config := flawedConfig(t)
	config.Env, config.Files = map[string]string{"STARTED_BY": run.temp}, []string{config.Operator}
	config.Operator = writeFile(t, filepath.Join(t.TempDir(), "operator"), "#!/bin/sh\n"+daemon(run.temp)+"exec "+config.Operator+` "$@"`)
	writeConfig(t, run.Dir, config)
	run.start().await("1 of ")
	const least = 5 // itself, the janitor, a worker, its operator and a daemon
	if before := processes(run.temp); len(before) < least {
		t.Fatalf("the test sees only the processes %v", before)
	}
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); len(processes(run.temp)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the processes %v live on", processes(run.temp))
		}
	}
	run.finish()
}

const denyUserNamespaces = "SEATRIAL_TEST_DENY_USER_NAMESPACES"

// withoutUserNamespaces runs the command where it can make none, as on Ubuntu
// 24.04, and in a network namespace, so that a fault in the sandbox does no harm.
// On a system that has none to begin with, there is nothing to take away.
func (c *command) withoutUserNamespaces() *command {
	if canIsolate() {
		c.SysProcAttr, c.Env = ownNamespaces(), append(c.Env, denyUserNamespaces+"=1")
	}
	return c
}

// init is the other half of withoutUserNamespaces, in the new process.
func init() {
	if os.Getenv(denyUserNamespaces) == "" {
		return
	}
	err := errors.Join(
		os.Unsetenv(denyUserNamespaces),
		os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0),
		netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}),
	)
	if err != nil {
		panic(err)
	}
}

const denyLandlock = "SEATRIAL_TEST_DENY_LANDLOCK"

// withoutConfinement also takes Landlock away, as an older kernel would.
func (c *command) withoutConfinement() *command {
	c.Env = append(c.Env, denyLandlock+"=1")
	return c.withoutUserNamespaces()
}

// init is the other half of withoutConfinement.
func init() {
	if os.Getenv(denyLandlock) == "" {
		return
	}
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	err := errors.Join(os.Unsetenv(denyLandlock), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); err != nil || errno != 0 {
		panic(errors.Join(err, errno))
	}
}

func ownNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		Unshareflags: syscall.CLONE_NEWNS,
		UidMappings:  []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings:  []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}

func canIsolate() bool {
	probe := exec.Command("true")
	probe.SysProcAttr = ownNamespaces()
	return probe.Run() == nil
}

func TestFallbackFindsTheSameBug(t *testing.T) {
	t.Parallel()
	dir := projectDir(t, flawedConfig(t, "--bug=stale-annotations"))
	r := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.service", "--workers", "2").withoutUserNamespaces().
		expect(exitFindings, "Landlock and seccomp confine the operator", "metadata.annotations of the Service").report()
	if len(r.Findings) != 1 || r.Summary.Workers != 2 {
		t.Errorf("%d findings on %d workers, want 1 on 2", len(r.Findings), r.Summary.Workers)
	}
}

// scriptConfig has a shell script for an operator. First it starts a daemon, which has the mark in its arguments.
func scriptConfig(t *testing.T, script string) (config project.Config, mark string) {
	config, mark = flawedConfig(t), rand.Text()
	config.Operator = writeFile(t, filepath.Join(t.TempDir(), "operator"), "#!/bin/sh\n"+daemon(mark)+script)
	return config, mark
}

// daemon is a line of shell that returns once a helper runs in a session of its own.
func daemon(mark string) string {
	return "{ setsid sh -c 'echo the daemon runs; exec >&- 2>&-; sleep 120; true' " + mark + " & } | head -n 1\n"
}

func expectNoDaemon(t *testing.T, mark string) {
	t.Helper()
	if left := processes(mark); len(left) > 0 {
		t.Errorf("the operator's helpers %v live on", left)
	}
}

func TestConfinedOperatorTouchesNothingAndTheErrorNamesTheRemedy(t *testing.T) {
	t.Parallel()
	victim := writeFile(t, filepath.Join(t.TempDir(), "victim"), "precious")
	config, mark := scriptConfig(t, "cat "+victim+"; rm "+victim+`
touch "$HOME/a" "$TMPDIR/b" && echo "it has files of its own"
cat /var/run/secrets/seatrial-test/namespace
`)
	// The flag allows a plain process only where there is nothing better.
	run := seatrial(t, projectDir(t, config), "run", "--allow-unisolated").withoutUserNamespaces().
		expect(exitCouldNotTest, "Warning: This system", "the daemon runs", "it has files of its own", "No such file", "fixed paths", "If it needs more,")
	if _, err := os.Stat(victim); err != nil || strings.Contains(run.output.String(), "precious") {
		t.Errorf("it reached the user's file (%v):\n%s", err, run.output.String())
	}
	expectNoDaemon(t, mark)
}

func TestAnOperatorThatCannotBeConfinedNeedsConsent(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		flags       []string
		key, starts bool
	}{
		"none":     {},
		"the flag": {flags: []string{"--allow-unisolated"}, starts: true},
		"the key":  {key: true, starts: true},
	} {
		t.Run(name, func(t *testing.T) {
			// The operator copies what seatrial has printed by the time that it starts.
			printed, seen := filepath.Join(t.TempDir(), "printed"), filepath.Join(t.TempDir(), "seen")
			config, mark := scriptConfig(t, "cp "+printed+" "+seen)
			config.AllowUnisolated = row.key
			run := seatrial(t, projectDir(t, config), append([]string{"run"}, row.flags...)...).withoutConfinement()
			stderr, err := os.Create(printed)
			if err != nil {
				t.Fatal(err)
			}
			defer stderr.Close()
			run.Stderr = stderr
			run.expect(exitCouldNotTest)
			all, _ := os.ReadFile(printed)
			before, err := os.ReadFile(seen)
			switch {
			case row.starts != (err == nil):
				t.Errorf("the operator started: %t\n%s", err == nil, all)
			case row.starts && !bytes.Contains(before, []byte("Warning: The operator runs as a plain process")):
				t.Errorf("there was no warning before it started:\n%s", before)
			case !row.starts && !bytes.Contains(all, []byte("pass --allow-unisolated")):
				t.Errorf("the error does not name the flag:\n%s", all)
			}
			expectNoDaemon(t, mark)
		})
	}
}

func TestIsolatedOperatorSeesItsPodAndNotTheHost(t *testing.T) {
	t.Parallel()
	dir, config := t.TempDir(), flawedConfig(t)
	private := writeFile(t, filepath.Join(dir, "credentials"), "")
	config.Operator = writeFile(t, filepath.Join(t.TempDir(), "operator"), `#!/bin/sh
echo "namespace: $(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace) args: $*."
test -e `+private+` || echo "the host is out of sight"
test -n "$`+beSeatrial+`" || echo "so is its environment"
`)
	writeConfig(t, dir, config)
	says := []string{"so is its environment"}
	if canIsolate() {
		says = append(says, "namespace: flawed-system args: --leader-elect --health-probe-bind-address=:8081.", "the host is out of sight")
	}
	seatrial(t, dir, "run").expect(exitCouldNotTest, says...)
}

func TestWaitingForTheApplicationIsNoFindingAndHidesNone(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*command) *command{
		"isolated": func(c *command) *command { return c },
		"fallback": (*command).withoutUserNamespaces,
	} {
		t.Run(name, func(t *testing.T) {
			const address = "north.default.svc.cluster.local"
			dir := projectDir(t, flawedConfig(t, "--ask-application", "--bug=stale-annotations"))
			run := prepare(seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.shards,spec.service.annotations", "--workers", "2"))
			r := run.expect(exitFindings, "Blocked: For Depot north the operator tries to reach "+address).report()
			if got := coverageOf(r, "spec.shards"); got.Outcome != finding.Inconclusive || !strings.Contains(got.Reason, address) {
				t.Errorf("spec.shards is %+v", got)
			}
			if len(r.Findings) != 1 || !slices.Equal(r.Findings[0].Fields, []string{"spec.service.annotations"}) {
				t.Errorf("findings: %+v", r.Findings)
			}
		})
	}
}

func TestAServiceAnswersWithoutUserNamespaces(t *testing.T) {
	t.Parallel()
	dir := projectDir(t, recordsConfig(t, "--bug=ttl-on-create"))
	seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.ttl", "--workers", "2").withoutUserNamespaces().expect(exitFindings, "Landlock", "field spec.ttl")
}
