package intercept

import (
	"context"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// longestLag bounds a hold. A client may block until its cache has caught up, or keep creating until then.
const longestLag = 10 * time.Second

// A WatchHold keeps the operator's caches behind. The zero value lets everything through.
type WatchHold struct {
	What scenario.Held
	// Resource is empty for all.
	Resource string
	// Revision is that of a [scenario.OldList].
	Revision string
}

func (h WatchHold) covers(resource string) bool {
	return h.What != "" && (h.Resource == "" || h.Resource == resource)
}

type heldWatches struct {
	WatchHold
	// since is the last revision before the hold. An event of that or an earlier one still gets through.
	since uint64
	limit *time.Timer
	open  map[*operatorWatch]bool
	// expired counts, by resource, the watches that were ended and that the operator has not begun again.
	expired map[string]int
	behind  int
	lapsed  bool
}

// An operatorWatch passes on the events of a watch, in order, unless it is held.
type operatorWatch struct {
	inner    watch.Interface
	resource string
	events   chan watch.Event
	stop     context.CancelFunc
	expire   chan struct{}
	// released is nil unless it is held. Interceptor.mu guards it.
	released chan struct{}
}

func (w *operatorWatch) ResultChan() <-chan watch.Event { return w.events }
func (w *operatorWatch) Stop()                          { w.stop() }

// HoldWatches replaces the current hold.
func (ic *Interceptor) HoldWatches(hold WatchHold) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.holdWatchesLocked(hold)
}

func (ic *Interceptor) holdWatchesLocked(hold WatchHold) {
	h := &ic.heldWatches
	if hold == h.WatchHold {
		return
	}
	if h.limit != nil {
		h.limit.Stop()
	}
	for w := range h.open {
		if hold.What == scenario.APIServer || h.What == scenario.ExpiredWatch && w.released != nil {
			close(w.expire)
			delete(h.open, w)
			h.expired[w.resource]++
			continue
		}
		if w.release(); hold.covers(w.resource) && hold.What != scenario.OldList {
			w.released = make(chan struct{})
		}
	}
	if h.WatchHold, h.since = hold, 0; hold.What == scenario.Watch {
		h.since = ic.lastRevision
	}
	if hold.What == scenario.Watch || hold.What == scenario.OldList {
		h.limit = time.AfterFunc(longestLag, func() {
			ic.mu.Lock()
			defer ic.mu.Unlock()
			if h.WatchHold == hold {
				h.lapsed = true
				ic.holdWatchesLocked(WatchHold{})
			}
		})
	}
}

func (w *operatorWatch) release() {
	if w.released != nil {
		close(w.released)
		w.released = nil
	}
}

// WatchesAreBack reports whether the operator has begun again each watch that was ended.
func (ic *Interceptor) WatchesAreBack() bool {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	return len(ic.heldWatches.expired) == 0
}

// ForgetExpired gives up on the watches that the operator has not begun again. It may no longer need them.
func (ic *Interceptor) ForgetExpired() {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	clear(ic.heldWatches.expired)
}

// GetList answers from the past only a list that allows it, which an API server may serve from a cache of any age.
func (s *store) GetList(ctx context.Context, key string, opts storage.ListOptions, list runtime.Object) error {
	if c := callOf(ctx); c.client == trace.Operator && opts.ResourceVersion == "0" {
		s.interceptor.mu.Lock()
		if hold := s.interceptor.heldWatches.WatchHold; hold.What == scenario.OldList && hold.covers(c.info.Resource) {
			opts.ResourceVersion, opts.ResourceVersionMatch = hold.Revision, metav1.ResourceVersionMatchExact
		}
		s.interceptor.mu.Unlock()
	}
	return s.Storage.GetList(ctx, key, opts, list)
}

func (s *store) Watch(ctx context.Context, key string, opts storage.ListOptions) (watch.Interface, error) {
	inner, err := s.Storage.Watch(ctx, key, opts)
	c := callOf(ctx)
	if err != nil || c.client != trace.Operator {
		return inner, err
	}
	ctx, stop := context.WithCancel(ctx)
	const readyEvents = 32 // the API server sends those in one write
	w := &operatorWatch{inner: inner, resource: c.info.Resource, events: make(chan watch.Event, readyEvents), stop: stop, expire: make(chan struct{})}
	s.interceptor.addWatch(w, opts.ResourceVersion)
	go s.interceptor.relay(ctx, w)
	return w, nil
}

// addWatch holds a new watch only if it follows an old list. Any other has just been told the truth.
func (ic *Interceptor) addWatch(w *operatorWatch, from string) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	h := &ic.heldWatches
	if h.open[w] = true; h.What == scenario.OldList && h.covers(w.resource) && from == h.Revision {
		w.released = make(chan struct{})
	}
	if h.expired[w.resource]--; h.expired[w.resource] <= 0 {
		delete(h.expired, w.resource)
	}
}

func (ic *Interceptor) relay(ctx context.Context, w *operatorWatch) {
	defer func() {
		w.inner.Stop()
		close(w.events)
		ic.mu.Lock()
		defer ic.mu.Unlock()
		delete(ic.heldWatches.open, w)
	}()
	for {
		event, isOpen := ic.nextEvent(ctx, w)
		if !isOpen {
			return
		}
		select {
		case w.events <- event:
		case <-ctx.Done():
			return
		}
		if event.Type == watch.Error {
			return
		}
	}
}

func (ic *Interceptor) nextEvent(ctx context.Context, w *operatorWatch) (event watch.Event, isOpen bool) {
	incoming := w.inner.ResultChan()
	var released chan struct{}
	for {
		select {
		case event, isOpen = <-incoming:
			if incoming, released = nil, ic.holding(w, event); released == nil {
				return event, isOpen
			}
		case <-released:
			return event, isOpen
		case <-w.expire:
			return watch.Event{Type: watch.Error, Object: new(apierrors.NewResourceExpired("too old resource version").Status())}, true
		case <-ctx.Done():
			return event, false
		}
	}
}

// holding returns the channel that an event has to wait for, or nil.
func (ic *Interceptor) holding(w *operatorWatch, event watch.Event) chan struct{} {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if w.released == nil || event.Type == watch.Bookmark {
		return w.released
	}
	if object, err := meta.Accessor(event.Object); err == nil {
		if revision, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64); revision <= ic.heldWatches.since {
			return nil
		}
	}
	ic.heldWatches.behind++
	return w.released
}
