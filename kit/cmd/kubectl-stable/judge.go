package main

import (
	"context"
	"errors"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/stable"
)

type verdict struct {
	name   string
	status stable.Status
}

func judge(ctx context.Context, o options, stdin io.Reader, progress io.Writer) ([]verdict, error) {
	sources, err := readSources(o.files, o.recursive, stdin)
	if err != nil {
		return nil, err
	}
	if o.local {
		return judgeFiles(sources, o.namespace)
	}
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	c, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	objects, err := targets(c, o, sources)
	if err != nil {
		return nil, err
	}
	verdicts := make([]verdict, len(objects))
	for i, obj := range objects {
		if err := c.client.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return nil, err
		}
		verdicts[i] = verdict{nameOf(obj), stable.Of(obj)}
	}
	if o.wait {
		waitForAll(ctx, c.client, objects, verdicts, progress)
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			say(progress, "gave up after %s; --timeout sets how long to wait", o.timeout)
		}
	}
	return verdicts, nil
}

func judgeFiles(sources []source, namespace string) ([]verdict, error) {
	objects, err := decode(sources, func() *resource.Builder { return inNamespace(resource.NewLocalBuilder(), namespace, namespace != "") })
	verdicts := make([]verdict, len(objects))
	for i, obj := range objects {
		verdicts[i] = verdict{nameOf(obj), stable.Of(obj)}
	}
	return verdicts, err
}

// waitForAll updates verdicts until all are stable, one has failed, or ctx ends.
func waitForAll(ctx context.Context, c client.WithWatch, objects []*unstructured.Unstructured, verdicts []verdict, progress io.Writer) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var waits sync.WaitGroup
	var printing sync.Mutex
	for i, obj := range objects {
		v := &verdicts[i]
		waits.Go(func() {
			_, err := stable.Wait(ctx, c, obj, func(status stable.Status) {
				printing.Lock()
				defer printing.Unlock()
				if v.status = status; status.State != stable.Stable && status.State != stable.Failed {
					say(progress, "waiting: %s is %s", v.name, status)
				}
			})
			if err != nil && ctx.Err() == nil {
				v.status = stable.Status{State: stable.Unknown, Reason: err.Error()}
			}
			if err != nil || v.status.State == stable.Failed {
				stop()
			}
		})
	}
	waits.Wait()
}

// report returns the exit status. One object that is known not to be stable settles
// the question, whatever could not be told of the others.
func report(verdicts []verdict, w io.Writer) int {
	code := exitStable
	for _, v := range verdicts {
		say(w, "%s is %s", v.name, v.status)
		switch {
		case v.status.State == stable.Unknown && code == exitStable:
			code = exitCouldNotTell
		case v.status.State != stable.Unknown && v.status.State != stable.Stable:
			code = exitNotStable
		}
	}
	return code
}
