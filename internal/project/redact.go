package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/shell"
)

// This file takes the secrets out of a config that is to be saved, and puts them back.

// WithoutSecrets returns the config with [secret.Masked] for each value that holds a secret, and whether there was one.
func (c Config) WithoutSecrets(known *secret.Set) (_ Config, changed bool) {
	c = c.clone()
	c.Own = c.withoutSecrets(known)
	changed = c.lacksSecrets()
	for _, release := range c.releases() {
		for name, value := range release.Env {
			if known.Holds(value) {
				release.Env[name], changed = secret.Masked, true
			}
		}
		for _, list := range release.argLists() {
			for i, word := range *list {
				if _, value := argumentAt(*list, i); known.Holds(value) {
					(*list)[i], changed = strings.TrimSuffix(word, value)+secret.Masked, true
				}
			}
		}
		for i, entry := range release.Helm.Set {
			var safe []string
			for _, a := range render.Assignments(entry) {
				if a.Key() == string(a) && len(safe) > 0 && strings.HasSuffix(safe[len(safe)-1], secret.Masked) {
					continue // the rest of a password whose comma is not escaped
				}
				if holdsSecret(known, a) {
					a, changed = render.Assignment(a.Key()+"="+secret.Masked), true
				}
				safe = append(safe, string(a))
			}
			release.Helm.Set[i] = strings.Join(safe, ",")
		}
	}
	return c, changed
}

func holdsSecret(known *secret.Set, a render.Assignment) bool {
	for _, leaf := range field.Leaves(a.Values()) {
		if known.Holds(secret.Text(leaf)) {
			return true
		}
	}
	return false
}

// WithSecretsFrom undoes [Config.WithoutSecrets] as far as source has the values, and returns those too.
func (c Config) WithSecretsFrom(source Config) (_ Config, restored []string) {
	c = c.clone()
	if c.lacksSecrets() {
		c.Own = source.Own
	}
	sources := source.releases()
	for i, release := range c.releases()[:min(len(sources), len(c.releases()))] {
		from := sources[i]
		for name, value := range release.Env {
			if given, found := from.Env[name]; found && value == secret.Masked {
				release.Env[name], restored = given, append(restored, given)
			}
		}
		for n, list := range release.argLists() {
			restored = append(restored, restoreArgs(*list, *from.argLists()[n])...)
		}
		release.Helm.Set = restoreSet(release.Helm.Set, from.Helm.Set)
	}
	return c, restored
}

// restoreArgs takes the value of the same flag, from the same place if it is there.
func restoreArgs(words, source []string) (restored []string) {
	for i, word := range words {
		flag, value := argumentAt(words, i)
		for j := range source {
			j = (i + j) % len(source)
			if sourceFlag, given := argumentAt(source, j); value == secret.Masked && sourceFlag == flag && (flag != "" || j == i) {
				words[i], restored = strings.TrimSuffix(word, value)+given, append(restored, given)
				break
			}
		}
	}
	return restored
}

// restoreSet takes the last value that source gives for a key, as Helm does.
func restoreSet(entries, source []string) (restored []string) {
	given := map[string]render.Assignment{}
	for _, a := range assignments(source) {
		if a.Value() != secret.Masked {
			given[a.Key()] = a
		}
	}
	restored = slices.Clone(entries)
	for i, entry := range entries {
		if !strings.Contains(entry, secret.Masked) {
			continue
		}
		var whole []string
		for _, a := range render.Assignments(entry) {
			if a.Value() == secret.Masked {
				a = cmp.Or(given[a.Key()], a)
			}
			whole = append(whole, string(a))
		}
		restored[i] = strings.Join(whole, ",")
	}
	return restored
}

// withSecretsFromFlags fills in the chart values that were left out from those of --set, and asks for all that is still missing.
func (c Config) withSecretsFromFlags() (Config, error) {
	c = c.clone()
	var flags, keys []string
	for i, release := range c.releases() {
		under := []string{"", "previous."}[i]
		release.Helm.Set = restoreSet(release.Helm.Set, c.Helm.Set)
		for _, a := range assignments(release.Helm.Set) {
			if flag := "--set " + shell.Word(a.Key()+"=VALUE"); a.Value() == secret.Masked && !slices.Contains(flags, flag) {
				flags = append(flags, flag)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(release.Env)) {
			if release.Env[name] == secret.Masked {
				keys = append(keys, under+"env."+name)
			}
		}
		for n, list := range release.argLists() {
			for j := range *list {
				if flag, value := argumentAt(*list, j); value == secret.Masked {
					keys = append(keys, fmt.Sprintf("%s under %s%s", cmp.Or(flag, fmt.Sprint("word ", j+1)), under, argListKeys[n]))
				}
			}
		}
	}
	var asks []string
	if len(flags) > 0 {
		asks = append(asks, "pass "+strings.Join(flags, " "))
	}
	if len(keys) > 0 {
		asks = append(asks, fmt.Sprintf("give %s in %s, or in place of %s", strings.Join(keys, " and "), DisplayPath(cmp.Or(c.File, ConfigName)), secret.Masked))
	}
	if len(asks) > 0 {
		return c, fmt.Errorf("secret values are not saved: %s", strings.Join(asks, ", and "))
	}
	return c, nil
}

// releases points at the current release, and then at the previous one if there is one.
func (c *Config) releases() []*ReleaseConfig {
	if c.Previous == nil {
		return []*ReleaseConfig{&c.ReleaseConfig}
	}
	return []*ReleaseConfig{&c.ReleaseConfig, c.Previous}
}

var argListKeys = []string{"args", "command", "buildFlags"}

func (r *ReleaseConfig) argLists() []*[]string {
	return []*[]string{&r.Args, &r.Command, &r.BuildFlags}
}

// clone shares nothing that can hold a secret.
func (c Config) clone() Config {
	if c.Previous != nil {
		c.Previous = new(*c.Previous)
	}
	for _, release := range c.releases() {
		release.Env, release.Helm.Set = maps.Clone(release.Env), slices.Clone(release.Helm.Set)
		for _, list := range release.argLists() {
			*list = slices.Clone(*list)
		}
	}
	return c
}
