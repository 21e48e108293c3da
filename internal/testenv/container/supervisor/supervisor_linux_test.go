package supervisor

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/seatrial/seatrial/internal/janitor"
)

// daemons starts helpers that leave the program's group, each in another way.
// They hold its output open, and say so if they are left to live.
const daemons = `
helper='sleep 30; echo survived'
started() { setsid sh -c "$1 echo up; $helper" & }
started ''
(started '')
(started "setsid env -i sh -c '$helper' &")
`

func shell(script string) Command {
	return Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

func start(t *testing.T, command Command) (*Process, *bufio.Reader, error) {
	t.Helper()
	sweeper, err := janitor.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sweeper.Close)
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer write.Close()
	t.Cleanup(func() { _ = read.Close() })
	p, err := Start(command, Restrictions{}, write, sweeper)
	return p, bufio.NewReader(read), err
}

func awaitDaemons(t *testing.T, output *bufio.Reader) {
	t.Helper()
	for range 3 {
		if line, err := output.ReadString('\n'); line != "up\n" {
			t.Fatalf("a helper said %q: %v", line, err)
		}
	}
}

func expectSilence(t *testing.T, output io.Reader) {
	t.Helper()
	if rest, _ := io.ReadAll(output); len(rest) > 0 {
		t.Errorf("the helpers said %q", rest)
	}
}

func TestHelpersEndWithTheProgram(t *testing.T) {
	for name, row := range map[string]struct {
		end    func(*Process)
		status string
	}{
		"it is killed":               {(*Process).Kill, "signal: killed"},
		"it exits":                   {func(p *Process) { _ = syscall.Kill(p.PID, syscall.SIGUSR1) }, "exit status 3"},
		"its supervisor gets a TERM": {func(p *Process) { _ = p.supervisor.Process.Signal(syscall.SIGTERM) }, "signal: killed"},
	} {
		t.Run(name, func(t *testing.T) {
			p, output, err := start(t, shell("trap 'exit 3' USR1"+daemons+"sleep 30 & wait"))
			if err != nil {
				t.Fatal(err)
			}
			awaitDaemons(t, output)
			row.end(p)
			if status := p.Wait(); status != row.status {
				t.Errorf("got %q, want %q", status, row.status)
			}
			expectSilence(t, output)
		})
	}
}

const beCaller = "SEATRIAL_TEST_CALLER"

func TestMain(m *testing.M) {
	if os.Getenv(beCaller) == "" {
		os.Exit(m.Run())
	}
	sweeper, err := janitor.Start()
	if err != nil {
		panic(err)
	}
	p, err := Start(shell(daemons+"wait"), Restrictions{}, os.Stdout, sweeper)
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Wait())
}

func TestHelpersEndWhenTheCallersGroupGetsSIGKILL(t *testing.T) {
	caller := exec.Command("/proc/self/exe")
	caller.Env, caller.SysProcAttr = []string{beCaller + "=1"}, &syscall.SysProcAttr{Setpgid: true}
	pipe, err := caller.StdoutPipe()
	if err != nil || caller.Start() != nil {
		t.Fatal("the caller does not start")
	}
	output := bufio.NewReader(pipe)
	awaitDaemons(t, output)
	if err := syscall.Kill(-caller.Process.Pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	expectSilence(t, output)
	_ = caller.Wait()
}

func TestTheProgramInheritsNoOpenFile(t *testing.T) {
	leaked, err := syscall.Open(os.DevNull, syscall.O_RDONLY, 0) // as a shell's "9>lock" does
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Close(leaked) }()
	p, output, err := start(t, shell("ls /proc/$$/fd; true"))
	if err != nil {
		t.Fatal(err)
	}
	p.Wait()
	if open, _ := io.ReadAll(output); string(open) != "0\n1\n2\n" {
		t.Errorf("it has %q open", open)
	}
}

func TestAProgramThatCannotBeExecutedIsNamed(t *testing.T) {
	if _, _, err := start(t, Command{Path: "/no/such/operator"}); err == nil || !strings.Contains(err.Error(), "/no/such/operator: no such file") {
		t.Errorf("got %v", err)
	}
}
