package memstore

import (
	"fmt"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/apis/example"
	"k8s.io/apiserver/pkg/storage"
)

func TestAWatchThatSelectsNothingGetsBookmarks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, predicate := podStore(t), storage.Everything
		predicate.AllowWatchBookmarks = true
		w, err := s.Watch(t.Context(), "/pods/", storage.ListOptions{Recursive: true, Predicate: predicate})
		if err != nil {
			t.Fatal(err)
		}
		defer w.Stop()
		want := fmt.Sprint(writeElsewhere(s)(t.Context(), t))
		if event := <-w.ResultChan(); event.Type != watch.Bookmark || event.Object.(*example.Pod).ResourceVersion != want {
			t.Errorf("got %+v, want a bookmark at %s", event, want)
		}
	})
}
