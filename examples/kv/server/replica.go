package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// copyTime stands for what a real application takes to get its data from a peer.
const copyTime = 3 * time.Second

var client = &http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// settings are read once, at the start.
type settings struct {
	Greeting string `json:"greeting"`
	Format   string `json:"format"`
}

// A replica serves once it has been told to join, and has copied the keys of a peer.
type replica struct {
	settings settings
	keys     sync.Map
	joining  sync.Once
	isMember atomic.Bool
}

func run() error {
	r := &replica{}
	file, err := os.ReadFile("/etc/kv/settings.json")
	if err == nil {
		err = json.Unmarshal(file, &r.settings)
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	failed := make(chan error)
	go func() { failed <- http.ListenAndServe(":"+port, r.handler()) }()
	select {
	case <-stop:
		return nil
	case err := <-failed:
		return err
	}
}

func (r *replica) check() error {
	if policy := cmp.Or(os.Getenv("EVICTION"), "never"); policy != "never" && policy != "oldest" {
		return fmt.Errorf("the eviction policy %q is neither never nor oldest", policy)
	}
	for _, peer := range peers() {
		var theirs settings
		if answer, err := call(http.MethodGet, peer, "/settings", ""); err == nil && json.Unmarshal([]byte(answer), &theirs) == nil &&
			theirs.Format != r.settings.Format && os.Getenv("CONVERT") != "true" {
			return fmt.Errorf("a peer has the format %s; start with CONVERT=true", theirs.Format)
		}
	}
	return nil
}

func peers() []string {
	addresses, _ := net.LookupHost(os.Getenv("PEERS")) // the first replica has none
	return addresses
}

func (r *replica) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /settings", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(r.settings) })
	mux.HandleFunc("POST /join", func(http.ResponseWriter, *http.Request) { r.joining.Do(func() { go r.join() }) })
	mux.HandleFunc("PUT /copies/{key}", func(_ http.ResponseWriter, request *http.Request) { r.store(request) })
	asMember := func(pattern string, serve http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			if r.isMember.Load() {
				serve(w, request)
			} else {
				http.Error(w, "it has no copy yet", http.StatusServiceUnavailable)
			}
		})
	}
	asMember("GET /ready", func(http.ResponseWriter, *http.Request) {})
	asMember("GET /copies", func(w http.ResponseWriter, _ *http.Request) {
		all := map[string]any{}
		for key, value := range r.keys.Range {
			all[key.(string)] = value
		}
		_ = json.NewEncoder(w).Encode(all)
	})
	asMember("GET /keys/{key}", func(w http.ResponseWriter, request *http.Request) {
		if value, found := r.keys.Load(request.PathValue("key")); found {
			_, _ = fmt.Fprint(w, value)
		} else {
			http.NotFound(w, request)
		}
	})
	asMember("PUT /keys/{key}", func(_ http.ResponseWriter, request *http.Request) {
		value := r.store(request)
		for _, peer := range peers() {
			_, _ = call(http.MethodPut, peer, "/copies/"+request.PathValue("key"), value) // one that is away copies it when it joins
		}
	})
	return mux
}

func (r *replica) store(request *http.Request) string {
	value, _ := io.ReadAll(request.Body)
	r.keys.Store(request.PathValue("key"), string(value))
	return string(value)
}

func (r *replica) join() {
	time.Sleep(copyTime)
	for _, peer := range peers() {
		var theirs map[string]string
		if answer, err := call(http.MethodGet, peer, "/copies", ""); err == nil && json.Unmarshal([]byte(answer), &theirs) == nil {
			for key, value := range theirs {
				r.keys.LoadOrStore(key, value)
			}
		}
	}
	r.isMember.Store(true)
	log.Print(r.settings.Greeting)
}
