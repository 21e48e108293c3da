package inprocess

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

func post(ctx context.Context, server http.HandlerFunc) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://server/path?a=b", strings.NewReader("sent"))
	if err != nil {
		return nil, err
	}
	return Transport{Server: server}.RoundTrip(request)
}

func TestAWholeResponse(t *testing.T) {
	response, err := post(t.Context(), func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Asked", r.RequestURI)
		w.WriteHeader(http.StatusCreated)
		_, _ = io.Copy(w, r.Body)
	})
	if err != nil {
		t.Fatal(err)
	}
	if body, _ := io.ReadAll(response.Body); string(body) != "sent" || response.StatusCode != http.StatusCreated || response.Header.Get("Asked") != "/path?a=b" {
		t.Errorf("got %+v with %q", response, body)
	}
}

func TestAStreamEndsWhenItsClientLeaves(t *testing.T) {
	for _, byContext := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan struct{})
		response, err := post(ctx, func(w http.ResponseWriter, r *http.Request) {
			defer close(ended)
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, "event\n")
				w.(http.Flusher).Flush()
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "event\n" {
			t.Errorf("got %q and %v", line, err)
		}
		if byContext {
			cancel()
		} else {
			_ = response.Body.Close()
		}
		<-ended
		cancel()
	}
}

func TestAPanicBreaksOnlyItsRequest(t *testing.T) {
	if _, err := post(t.Context(), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
