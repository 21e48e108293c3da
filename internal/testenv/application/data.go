package application

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/trace"
)

// keptKeys are enough to give some to each of a few shards.
const keptKeys = 16

// A ledger has what the application has acknowledged, and has not been seen to lose.
type ledger struct {
	keys []key
	// lastKey is the latest that was made, and written is when keys was filled.
	lastKey key
	written time.Time
	// absent is how a read ends for a key that was never written.
	absent answer
	// responsive names the pod that answered last.
	responsive string
	// silent names those in which a command has hung. They are not asked again before the next retry.
	silent []string
}

type key int

func (k key) name() string  { return fmt.Sprint("seatrial", int(k)) }
func (k key) value() string { return fmt.Sprintf("v%.10x", sha256.Sum256([]byte(k.name()))) }

func (l *ledger) newKey() key {
	l.lastKey++
	return l.lastKey
}

func (a *Application) runFor(ctx context.Context, pod *corev1.Pod, command []string, variables map[string]string) answer {
	var env []string
	// Only these two are replaced, so that a shell still gets its own $$ and $(...).
	command = slices.Clone(command)
	for name, value := range variables {
		env = append(env, name+"="+value)
		for i := range command {
			command[i] = strings.ReplaceAll(command[i], "$("+name+")", value)
		}
	}
	got := a.run(ctx, pod, a.Data.InPods, command, env)
	if got == noAnswer {
		a.ledger.silent = append(a.ledger.silent, pod.Name)
	}
	return got
}

func (a *Application) readIn(ctx context.Context, pod *corev1.Pod, k key) answer {
	return a.runFor(ctx, pod, a.Data.Read, map[string]string{"KEY": k.name()})
}

func (a *Application) dataPods() []*corev1.Pod {
	pods := slices.DeleteFunc(a.readyPods(a.Data.InPods), func(pod *corev1.Pod) bool { return slices.Contains(a.ledger.silent, pod.Name) })
	i := max(0, slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == a.ledger.responsive }))
	return slices.Concat(pods[i:], pods[:i])
}

var (
	digits     = regexp.MustCompile(`\d+`)
	httpStatus = regexp.MustCompile(`\b[45]\d\d\b`)
	measure    = regexp.MustCompile(`\d+[.,]\d+|\d+ ?(?:[mµun]?s|milliseconds|bytes)\b`)
)

// withoutNumbers takes out the key, and such things as how long a query took. A failure keeps what tells a 404 from a 503.
func (a answer) withoutNumbers() answer {
	bare := answer{a.code, digits.ReplaceAllString(a.output, ""), digits.ReplaceAllString(a.errors, "")}
	if a.code != 0 {
		bare.errors += strings.Join(httpStatus.FindAllString(measure.ReplaceAllString(a.errors+" "+a.output, ""), -1), " ")
	}
	return bare
}

// A fate is what the pods say of a key.
type fate int

const (
	unreadable fate = iota
	lost
	kept
)

const noPod = "no pod is ready, or answers in time"

// read takes any pod's word that a key is there.
func (a *Application) read(ctx context.Context, k key) (best fate, said string) {
	for _, pod := range a.dataPods() {
		switch got := a.readIn(ctx, pod, k); {
		case strings.Contains(got.output, k.value()):
			a.ledger.responsive = pod.Name
			return kept, ""
		case got.withoutNumbers() == a.ledger.absent:
			best, said = lost, got.String()
		case said == "":
			said = got.String()
		}
	}
	return best, cmp.Or(said, noPod)
}

// write tries each pod, since a replica may refuse. Some clients succeed whatever they are told, so only a read proves it.
func (a *Application) write(ctx context.Context, k key) (acknowledged bool, said string) {
	for _, pod := range a.dataPods() {
		got := a.runFor(ctx, pod, a.Data.Write, map[string]string{"KEY": k.name(), "VALUE": k.value()})
		if got.code != 0 {
			said = cmp.Or(said, fmt.Sprintf("in the pod %s, write gives: %s", pod.Name, got))
			continue
		}
		back := a.readIn(ctx, pod, k)
		if strings.Contains(back.output, k.value()) {
			a.ledger.responsive = pod.Name
			return true, ""
		}
		said = cmp.Or(said, fmt.Sprintf("in the pod %s, write gives: %s; and read does not print the value: %s", pod.Name, got, back))
	}
	return false, cmp.Or(said, noPod)
}

// Rest returns once the application has had some time to copy what was written to its replicas and its disk.
func (a *Application) Rest(quiet time.Duration) { time.Sleep(quiet - time.Since(a.ledger.written)) }

// Watch reads in the background until stop is called, which returns the longest time in which a key got no answer.
func (a *Application) Watch(ctx context.Context) (stop func() time.Duration) {
	const interval = 500 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	result := make(chan time.Duration, 1)
	go func() {
		var longest, down time.Duration
		var since time.Time
		for n := 0; len(a.ledger.keys) > 0 && ctx.Err() == nil; {
			asked := time.Now()
			a.ledger.silent = nil
			if got, _ := a.read(ctx, a.ledger.keys[n%len(a.ledger.keys)]); got != unreadable {
				if !since.IsZero() {
					down = asked.Sub(since)
				}
				longest, n, down, since = max(longest, down), n+1, 0, time.Time{}
			} else if ctx.Err() == nil {
				since = cmp.Or(since, asked)
				down = time.Since(since)
			}
			select {
			case <-time.After(max(interval, down/5)): // each try runs a command in every pod
			case <-ctx.Done():
			}
		}
		result <- max(longest, down)
	}()
	return func() time.Duration {
		cancel()
		return <-result
	}
}

// Audit reads back what was acknowledged before, and then writes. It gives the application patience to answer, and quiet to find a key that it lacks.
func (a *Application) Audit(ctx context.Context, quiet, patience time.Duration) *trace.Data {
	if a.Data == nil {
		return nil
	}
	data, began := &trace.Data{}, time.Now()
	a.ledger.silent = nil
	mayRetry := func(limit time.Duration) bool {
		if time.Since(began) >= limit || ctx.Err() != nil {
			return false
		}
		time.Sleep(quiet / 6)
		a.ledger.silent = nil
		return true
	}
	var left []key
	for _, k := range a.ledger.keys {
		got, said := a.read(ctx, k)
		for got == lost && mayRetry(quiet) || got == unreadable && mayRetry(patience) {
			got, said = a.read(ctx, k)
		}
		switch got {
		case kept:
			data.Kept++
		case lost:
			data.Lost, data.Read = data.Lost+1, said
			continue
		case unreadable:
			data.Unreadable, data.Read = data.Unreadable+1, cmp.Or(data.Read, said)
		}
		left = append(left, k)
	}
	// While there are keys to keep, a few new ones only show that it still takes writes.
	const fewKeys = 4
	count, isRefill := fewKeys, len(left) == 0
	if isRefill {
		count = keptKeys
	}
	for range count {
		k := a.ledger.newKey()
		acknowledged, said := a.write(ctx, k)
		for !acknowledged && mayRetry(patience) {
			acknowledged, said = a.write(ctx, k)
		}
		if !acknowledged {
			data.Refusal = said
			break
		}
		if isRefill {
			left = append(left, k)
		}
	}
	if pods := a.dataPods(); isRefill && len(left) > 0 && len(pods) > 0 {
		a.ledger.absent, a.ledger.written = a.readIn(ctx, pods[0], a.ledger.newKey()).withoutNumbers(), time.Now()
	}
	a.ledger.keys = left
	return data
}
