package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
)

const recordsURL = "https://dns.example.com/records"

// A record is the DNS provider's. It gives each a new id, and lets several have one name.
type record struct {
	ID      int      `json:"id,omitempty"`
	Name    string   `json:"name"`
	Targets []string `json:"targets"`
	TTL     int32    `json:"ttl"`
	Comment string   `json:"comment,omitempty"`
}

// findRecord returns nil if there is none.
func findRecord(ctx context.Context, name string) (*record, error) {
	var found []record
	if err := call(ctx, http.MethodGet, "?name="+url.QueryEscape(name), nil, &found); err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// saveRecord creates one that has no id, and fills that in.
func saveRecord(ctx context.Context, r *record) error {
	if r.ID == 0 {
		return call(ctx, http.MethodPost, "", r, r)
	}
	return call(ctx, http.MethodPut, fmt.Sprint("/", r.ID), r, r)
}

func deleteRecord(ctx context.Context, r *record) error {
	return call(ctx, http.MethodDelete, fmt.Sprint("/", r.ID), nil, r)
}

func call(ctx context.Context, method, path string, send *record, into any) error {
	var body []byte
	if send != nil {
		body, _ = json.Marshal(send) // it is plain data
	}
	request, err := http.NewRequestWithContext(ctx, method, recordsURL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", method, request.URL, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(into)
}
