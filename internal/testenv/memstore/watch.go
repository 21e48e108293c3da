package memstore

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/util/flowcontrol"
	"k8s.io/utils/ptr"
)

type watcher struct {
	store     *Store
	keys      keyRange
	predicate storage.SelectionPredicate
	events    chan watch.Event
	stopped   <-chan struct{}
	stop      context.CancelFunc
	wake      chan struct{}

	// The DB's lock guards these. It wants the changes after the revision from.
	from    uint64
	backlog []change
}

const (
	// The API server sends the events that are ready in one write.
	readyEvents = 32
	// maxBacklog ends the watch of a client that has stopped reading, as the watch cache would.
	maxBacklog = 20 * historyLength
	// A bookmark lets a client resume a watch that has selected nothing for longer than the history goes back.
	bookmarkInterval = time.Minute
)

// Watch implements [storage.Interface].
func (s *Store) Watch(ctx context.Context, key string, opts storage.ListOptions) (watch.Interface, error) {
	key, err := storage.PrepareKey(s.prefix, key, opts.Recursive)
	if err != nil {
		return nil, err
	}
	from, err := versioner.ParseResourceVersion(opts.ResourceVersion)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	w := &watcher{
		store: s, keys: keyRange{key, opts.Recursive}, predicate: opts.Predicate, from: from,
		events: make(chan watch.Event, readyEvents), stopped: ctx.Done(), stop: stop, wake: make(chan struct{}, 1),
	}
	initial, err := w.register(ptr.Deref(opts.SendInitialEvents, from == 0))
	go func() {
		defer close(w.events)
		defer w.unregister()
		defer context.AfterFunc(s.closed, stop)()
		if err == nil {
			err = w.run(initial, ptr.Deref(opts.SendInitialEvents, false) && opts.Predicate.AllowWatchBookmarks)
		}
		if err != nil {
			w.sendError(err)
		}
	}()
	flowcontrol.WatchInitialized(ctx)
	return w, nil
}

// register returns the objects that exist, if the watch is to begin with them.
func (w *watcher) register(withInitial bool) (initial []*entry, err error) {
	t := w.store.table
	t.db.mu.Lock()
	defer t.db.mu.Unlock()
	switch {
	case withInitial && w.from > t.db.revision:
		const retrySeconds = 1
		return nil, storage.NewTooLargeResourceVersionError(w.from, t.db.revision, retrySeconds)
	case withInitial:
		w.from = t.db.revision
		initial, err = t.atLocked(w.keys, w.from)
	case w.from == 0:
		w.from = t.db.revision
	case w.from < t.compacted:
		return nil, apierrors.NewResourceExpired("too old resource version")
	default:
		for _, c := range t.history {
			w.offerLocked(c)
		}
	}
	t.watchers[w] = struct{}{}
	return initial, err
}

func (w *watcher) unregister() {
	w.stop()
	t := w.store.table
	t.db.mu.Lock()
	defer t.db.mu.Unlock()
	delete(t.watchers, w)
}

func (w *watcher) offerLocked(c change) {
	if c.revision <= w.from || !w.keys.has(c.key) {
		return
	}
	if w.backlog = append(w.backlog, c); len(w.backlog) > maxBacklog {
		w.stop()
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// takeBacklog returns all that it has not told, up to the DB's present revision.
func (w *watcher) takeBacklog() (changes []change, revision uint64) {
	w.store.table.db.mu.Lock()
	defer w.store.table.db.mu.Unlock()
	changes, w.backlog = w.backlog, nil
	return changes, w.store.table.db.revision
}

func (w *watcher) run(initial []*entry, markTheirEnd bool) error {
	for _, e := range initial {
		if err := w.tell(change{after: e, revision: e.revision}); err != nil {
			return err
		}
	}
	if markTheirEnd {
		if err := w.sendBookmark(w.from, true); err != nil {
			return err
		}
	}
	ticker := time.NewTicker(bookmarkInterval)
	defer ticker.Stop()
	for {
		var isDue bool
		select {
		case <-w.stopped:
			return nil
		case <-w.wake:
		case <-ticker.C:
			isDue = w.predicate.AllowWatchBookmarks
		}
		changes, revision := w.takeBacklog()
		for _, c := range changes {
			if err := w.tell(c); err != nil {
				return err
			}
		}
		if isDue && revision > w.from {
			if err := w.sendBookmark(revision, false); err != nil {
				return err
			}
		}
	}
}

func (w *watcher) sendBookmark(revision uint64, endsInitialEvents bool) error {
	bookmark := w.store.newObject()
	if err := versioner.UpdateObject(bookmark, revision); err != nil {
		return err
	}
	if endsInitialEvents {
		if err := storage.AnnotateInitialEventsEndBookmark(bookmark); err != nil {
			return err
		}
	}
	return w.send(watch.Bookmark, bookmark)
}

// tell sends a change as it looks through the selector: an object that stops matching is deleted.
func (w *watcher) tell(c change) error {
	was, beforeErr := w.selects(c.before)
	is, afterErr := w.selects(c.after)
	if err := errors.Join(beforeErr, afterErr); err != nil || !was && !is {
		return err
	}
	kind, shown := watch.Modified, c.after
	if !was {
		kind = watch.Added
	} else if !is {
		kind, shown = watch.Deleted, c.before
	}
	object, err := w.store.copyOf(shown, c.revision)
	if err != nil {
		return err
	}
	return w.send(kind, object)
}

func (w *watcher) selects(e *entry) (bool, error) {
	if e == nil || w.predicate.Empty() {
		return e != nil, nil
	}
	object, err := w.store.shared(e)
	return err == nil && matches(w.predicate, object), err
}

// send fails once the watch has been stopped, so that no later event follows a gap.
func (w *watcher) send(kind watch.EventType, object runtime.Object) error {
	select {
	case <-w.stopped:
		return context.Canceled
	default:
	}
	select {
	case w.events <- watch.Event{Type: kind, Object: object}:
		return nil
	case <-w.stopped:
		return context.Canceled
	}
}

func (w *watcher) sendError(err error) {
	var known apierrors.APIStatus
	if !errors.As(err, &known) {
		known = apierrors.NewInternalError(err)
	}
	_ = w.send(watch.Error, new(known.Status())) // the client may have left
}

func (w *watcher) Stop() { w.stop() }

func (w *watcher) ResultChan() <-chan watch.Event { return w.events }
