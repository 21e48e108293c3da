package main

import (
	"context"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/stable"
)

type verdict struct {
	name   string
	status stable.Status
}

func judge(ctx context.Context, o options, stdin io.Reader, progress io.Writer) ([]verdict, error) {
	var objects []*unstructured.Unstructured
	for _, file := range o.files {
		more, err := readFile(file, stdin)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	if o.local {
		verdicts := make([]verdict, len(objects))
		for i, obj := range objects {
			verdicts[i] = verdict{nameOf(obj), stable.Of(obj)}
		}
		return verdicts, nil
	}
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	c, mapper, err := connect(o)
	if err != nil {
		return nil, err
	}
	for _, name := range o.names {
		obj, err := resolve(mapper, name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, obj)
	}
	namespace, _, err := o.config.Namespace()
	if err != nil {
		return nil, err
	}
	verdicts := make([]verdict, len(objects))
	for i, obj := range objects {
		if obj.GetNamespace() == "" {
			obj.SetNamespace(namespace) // the client ignores it on a kind that has none
		}
		verdicts[i].name = nameOf(obj)
		if err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return nil, err
		}
		verdicts[i].status = stable.Of(obj)
	}
	if o.wait {
		waitForAll(ctx, c, objects, verdicts, progress)
	}
	return verdicts, nil
}

func connect(o options) (client.WithWatch, meta.RESTMapper, error) {
	config, err := o.config.ClientConfig()
	if err != nil {
		return nil, nil, err
	}
	config.QPS = -1 // a file may name hundreds of objects, and the server has its own limits
	if config.Timeout == 0 {
		config.Timeout = o.timeout
	}
	live, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	cached := memory.NewMemCacheClient(live)
	if _, err := cached.ServerGroups(); err != nil {
		return nil, nil, err
	}
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)
	c, err := client.NewWithWatch(config, client.Options{Mapper: mapper})
	return c, mapper, err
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
