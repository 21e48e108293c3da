// Command kubectl-stable tells whether objects are really rolled out.
// On the PATH it is the plugin "kubectl stable".
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const usage = `Tell whether objects are really rolled out.

Usage:
  kubectl stable TYPE/NAME... [--wait] [--timeout D]
  kubectl stable -f FILE [--wait] [--timeout D]
  kubectl stable -f FILE --local

Exit status: 0 all are stable; 1 one is not; 2 could not tell.

Flags:
`

const (
	exitStable = iota
	exitNotStable
	exitCouldNotTell
)

type options struct {
	names, files []string
	recursive    bool
	wait, local  bool
	namespace    string // as given with -n
	timeout      time.Duration
	config       clientcmd.ClientConfig
}

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	o, err := parse(args, stdout)
	if errors.Is(err, pflag.ErrHelp) {
		return exitStable
	}
	var verdicts []verdict
	if err == nil {
		verdicts, err = judge(ctx, o, stdin, stderr)
	}
	if err != nil {
		say(stderr, "error: %v", err)
		return exitCouldNotTell
	}
	return report(verdicts, stdout)
}

// say prints one line. Names and messages come from objects, so what a terminal would
// act on is written as in Go, such as \x1b. It drops the error of writing: the exit
// status carries the answer.
func say(w io.Writer, format string, args ...any) {
	var line strings.Builder
	for _, r := range fmt.Sprintf(format, args...) {
		if strconv.IsGraphic(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	fmt.Fprintln(w, line.String())
}

func parse(args []string, help io.Writer) (options, error) {
	var o options
	flags := pflag.NewFlagSet("kubectl-stable", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() { fmt.Fprintln(help, usage+flags.FlagUsages()) }
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "File or directory of manifests that name the objects; - is standard input")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "Read the directories under a directory too")
	flags.BoolVar(&o.wait, "wait", false, "Wait until all are stable or one has failed")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "Give up after this long; 0 is never")
	flags.BoolVar(&o.local, "local", false, "Judge the objects as they stand in the file, with no cluster")

	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(overrides, flags, names)
	o.config = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)

	err := flags.Parse(args)
	o.names, o.namespace = flags.Args(), overrides.Context.Namespace
	switch {
	case err != nil:
		return o, err
	case (len(o.names) == 0) == (len(o.files) == 0):
		return o, errors.New("give either TYPE/NAME or -f FILE; see --help")
	case o.local && (o.wait || len(o.names) > 0):
		return o, errors.New("--local goes with -f FILE, and not with --wait")
	case o.timeout < 0:
		return o, errors.New("--timeout is negative")
	}
	return o, nil
}
