package secret

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// AddSecret takes the values of an object, if that is a Secret.
func (s *Set) AddSecret(object json.RawMessage) {
	// Not a corev1.Secret, which would fail to decode as a whole if one value is not base64.
	var secret struct {
		Kind             string
		Data, StringData field.Object
	}
	if json.Unmarshal(object, &secret) != nil || secret.Kind != "Secret" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	add := func(key, value string) {
		switch value = strings.TrimSpace(value); {
		case s.public.has(value):
		case isCredential(key, value):
			s.addCredential(value)
		default:
			s.add(value)
		}
	}
	for path, value := range field.Leaves(secret.StringData) {
		add(path.LastKey(), Text(value))
	}
	for path, value := range field.Leaves(secret.Data) {
		if plain, err := base64.StdEncoding.DecodeString(Text(value)); err == nil {
			add(path.LastKey(), string(plain))
		} else {
			add(path.LastKey(), Text(value))
		}
	}
}

// AddFields is [Set.AddInput] for each value of a resource, or of a chart's values.
func (s *Set) AddFields(object field.Object) {
	for path, leaf := range field.Leaves(object) {
		if top := path[0].Key; top != "apiVersion" && top != "kind" && (top != "metadata" || len(path) > 1 && path[1].Key == "annotations") {
			s.AddInput(nameAt(object, path), Text(leaf))
		}
	}
}

// AddCredentials takes only the credentials of an object, such as those in a container's env.
func (s *Set) AddCredentials(object field.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, leaf := range field.Leaves(object) {
		s.addCredentials(nameAt(object, path), Text(leaf))
	}
}

// nameAt returns what a value is called: the name in {name, value}, the flag before it in a list of arguments, or else its key.
func nameAt(object field.Object, path field.Path) string {
	parent, last := path[:len(path)-1], path[len(path)-1]
	if name, found := field.Get(object, parent.Key("name")); found && last.Key == "value" {
		return Text(name)
	}
	if last.Key == "value" && len(parent) > 0 {
		return parent.LastKey()
	}
	if before, found := field.Get(object, parent.Index(last.Index-1)); found && last.IsIndex {
		value, _ := field.Get(object, path)
		if flag := FlagOf(Text(before), Text(value)); flag != "" {
			return flag
		}
	}
	return path.LastKey()
}

// FlagOf returns the word before an argument if that is its flag, as in "--token x".
func FlagOf(before, argument string) string {
	if strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !strings.HasPrefix(argument, "-") {
		return before
	}
	return ""
}
