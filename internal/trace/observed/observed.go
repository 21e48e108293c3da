// Package observed turns what an observer prints into versions of objects, so that each entry is a child to the checks.
package observed

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Preexisting is the annotation of an entry that the operator has changed, and did not make.
const Preexisting = "preexisting"

// unnamed begins the name of an entry that has none.
const unnamed = "entry-"

// A Tracker follows one observer through one scenario.
type Tracker struct {
	kind    string
	initial map[string]entry
	last    map[string]trace.Version
	made    int
}

type entry struct {
	content   json.RawMessage
	isUnnamed bool
}

// Track begins with what the observer prints before the operator has done anything.
func Track(observer string, initial json.RawMessage) *Tracker {
	return &Tracker{kind: observer + " entry", initial: entriesOf(initial), last: map[string]trace.Version{}}
}

// Next returns the versions that lead to a new output. An entry that is as it was at first does not count.
func (t *Tracker) Next(output json.RawMessage, at time.Duration) (versions []trace.Version) {
	now := entriesOf(output)
	maps.DeleteFunc(now, func(name string, e entry) bool { return bytes.Equal(e.content, t.initial[name].content) })
	for _, name := range slices.Sorted(maps.Keys(t.last)) {
		if _, stays := now[name]; !stays {
			gone := t.last[name]
			gone.Created, gone.Deleted, gone.At = false, true, at
			versions = append(versions, gone)
			delete(t.last, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		last, existed := t.last[name]
		if !existed {
			t.made++
			last.UID = types.UID(fmt.Sprint(t.kind, " ", t.made))
		}
		v := trace.Version{Ref: scenario.Ref{APIVersion: scenario.Observed, Kind: t.kind, Name: name}, UID: last.UID, Writer: trace.Operator, Created: !existed, At: at}
		v.Object = t.object(v.Ref, now[name])
		if v.Sent = v.Object; !bytes.Equal(v.Object, last.Object) {
			t.last[name], versions = v, append(versions, v)
		}
	}
	return versions
}

func (t *Tracker) object(ref scenario.Ref, e entry) json.RawMessage {
	metadata := metav1.ObjectMeta{Name: ref.Name}
	if e.isUnnamed {
		metadata.GenerateName = unnamed
	}
	if _, found := t.initial[ref.Name]; found {
		metav1.SetMetaDataAnnotation(&metadata, Preexisting, "true")
	}
	return field.Encode(field.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": metadata, scenario.Observed: e.content})
}

// entriesOf has each item of a list, and each member of an object. A member that is a list gives its items.
func entriesOf(output json.RawMessage) map[string]entry {
	entries := map[string]entry{}
	add := func(prefix, key string, value any) {
		var e entry
		var name string
		var id any
		switch members := value.(type) {
		case nil:
			return
		case field.Object:
			given, _ := members["name"].(string)
			name, id = cmp.Or(given, key), members["id"]
			delete(members, "id") // it depends on what else the service has seen
		default:
			name = cmp.Or(key, fmt.Sprint(value))
		}
		e.content, _ = json.Marshal(value) // it was decoded from JSON
		if name = prefix + name; name == prefix {
			name, e.isUnnamed = fmt.Sprintf("%s%.4x", unnamed, sha256.Sum256(fmt.Append(nil, prefix, cmp.Or(id, any(string(e.content)))))), true
		}
		for n, plain := 2, name; entries[name].content != nil; n++ {
			name = fmt.Sprint(plain, "#", n)
		}
		entries[name] = e
	}
	addAll := func(key string, value any) {
		items, isList := value.([]any)
		if !isList {
			add("", cmp.Or(key, "value"), value)
		}
		for _, item := range items {
			add(map[bool]string{true: key + "/"}[key != ""], "", item)
		}
	}
	var whole any
	_ = utiljson.Unmarshal(output, &whole) // the observer's output has been checked
	members, isObject := whole.(field.Object)
	if !isObject {
		addAll("", whole)
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		addAll(key, members[key])
	}
	return entries
}
