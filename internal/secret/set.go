// Package secret learns which values of a run are secret, and masks them in any text.
//
// A value is secret if a Secret holds it, or if the user gave it under a name such as password.
// Operators copy parts of such values, and encode them. So a [Set] also keeps the parts, such as the lines
// of a file, and searches both a text and its decoded forms.
//
// Reports show one mask for all secrets. Recordings, which are compared later, use [Pseudonyms].
package secret

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Masked is what a report shows in place of a secret.
const Masked = "(secret)"

const (
	// shortest is the length from which a value is masked inside a text. Masking "admin" everywhere would garble a report.
	shortest = 6
	// shortestWhole is the length from which a Secret's value is unlikely to equal another by chance.
	shortestWhole = 4
)

// A Set is the secrets known so far. It is safe for concurrent use, and the order in which it learns makes no difference.
type Set struct {
	mu sync.RWMutex
	// values are the secrets as they were added, and parts is what is searched for.
	values map[string]bool
	parts  index
	// credentials are the values known to be passwords, tokens or keys, and short are those of them too short for parts.
	credentials, short map[string]bool
	// settings has the keys under which a value occurs in a secret file.
	settings map[string][]string
	// inputs are the user's other values. One that turns up inside a secret becomes one.
	inputs index
	// public are the values given to Spare.
	public index
}

// NewSet returns an empty set.
func NewSet() *Set {
	s := &Set{values: map[string]bool{}, credentials: map[string]bool{}, short: map[string]bool{}, settings: map[string][]string{}}
	s.Spare(Masked, "default")
	return s
}

// Add makes values secret, with their lines and the credentials in them.
func (s *Set) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		s.add(value)
	}
}

func (s *Set) add(value string) {
	if value = strings.TrimSpace(value); value == "" || s.values[value] {
		return
	}
	s.values[value] = true
	parts, settings := takeApart(value)
	for _, part := range parts {
		s.parts.add(part)
		s.parts.add(strings.ReplaceAll(part, " ", "+")) // as in the query of a URL
	}
	for _, found := range settings {
		if !slices.Contains(s.settings[found.value], found.key) {
			s.settings[found.value] = append(s.settings[found.value], found.key)
		}
	}
	for _, found := range search(value, s.inputs.find) {
		s.add(found.value)
	}
}

func (s *Set) addCredential(value string) {
	s.credentials[strings.TrimSpace(value)] = true
	if s.add(value); len(value) < shortest {
		s.short[value] = true
	}
}

// AddInput takes a value that the user gave under a name. It is secret if it is a credential, or once it turns up in a secret.
func (s *Set) AddInput(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addCredentials(name, value)
	// A word such as "server" occurs in many files without having been copied there.
	if value = strings.TrimSpace(value); isPlainWord(value) || !s.inputs.add(value) {
		return
	}
	var only index
	only.add(value)
	for known := range s.values {
		if len(search(known, only.find)) > 0 {
			s.add(value)
			return
		}
	}
}

func (s *Set) addCredentials(name, value string) {
	if isCredential(name, value) {
		s.addCredential(value)
	}
	for _, inner := range credentialsIn(value, isCredential) {
		s.add(inner)
	}
}

// Spare keeps values readable even if a Secret repeats them: object names, and the test values that seatrial generates.
// A secret inside one is shown too, as "postgres" in "shop-postgres", unless it looks like a password.
func (s *Set) Spare(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		s.public.add(strings.TrimSpace(value))
		if plain, is := fromBase64(value); is {
			s.public.add(strings.TrimSpace(plain))
		}
	}
}

// Values returns the secrets, for another process to pass to [Set.Add].
func (s *Set) Values() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.values)), s.public.has)
}
