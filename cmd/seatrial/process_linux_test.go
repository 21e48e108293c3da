package main

import (
	"bytes"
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

	"github.com/vishvananda/netlink"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/trial"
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
	config.Env = map[string]string{"STARTED_BY": run.temp}
	writeConfig(t, run.Dir, config)
	run.start().await("1 of ")
	const least = 4 // itself, the janitor, a worker and its operator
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

func TestDeadWorkerCostsOneCase(t *testing.T) {
	t.Parallel()
	run := seatrial(t, projectDir(t, flawedConfig(t)), "run", "--checks", "update", "--focus", "spec.service,spec.welcome", "--workers", "2").start()
	run.await("1 of ")
	workers := processes(trial.WorkerEnv + "=1")
	ours := slices.DeleteFunc(processes(run.temp), func(pid int) bool { return !slices.Contains(workers, pid) })
	if err := syscall.Kill(ours[0], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if summary := run.expect(exitPassed).report().Summary; summary.Inconclusive > 1 || summary.Cases < 10 {
		t.Errorf("%+v", summary)
	}
}

const denyUserNamespaces = "SEATRIAL_TEST_DENY_USER_NAMESPACES"

// withoutUserNamespaces runs the command where it can make none, as on Ubuntu
// 24.04, and in a network namespace, since the operator is then not isolated.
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
		expect(exitFindings, "runs as a plain process", "metadata.annotations of the Service").report()
	if len(r.Findings) != 1 || r.Summary.Workers != 2 {
		t.Errorf("%d findings on %d workers, want 1 on 2", len(r.Findings), r.Summary.Workers)
	}
}

func TestFallbackNamesTheRemedyForAFixedPath(t *testing.T) {
	t.Parallel()
	config := flawedConfig(t)
	config.Operator = writeFile(t, filepath.Join(t.TempDir(), "operator"), "#!/bin/sh\ncat /var/run/secrets/seatrial-test/namespace\n")
	seatrial(t, projectDir(t, config), "run").withoutUserNamespaces().expect(exitCouldNotTest, "No such file", "fixed paths", "If it needs those,")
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
			if got := coverageOf(r, "spec.shards"); got.Outcome != campaign.Inconclusive || !strings.Contains(got.Reason, address) {
				t.Errorf("spec.shards is %+v", got)
			}
			if len(r.Findings) != 1 || !slices.Equal(r.Findings[0].Fields, []string{"spec.service.annotations"}) {
				t.Errorf("findings: %+v", r.Findings)
			}
		})
	}
}
