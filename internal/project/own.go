package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// Own has the user's own rules, and the world outside the cluster.
type Own struct {
	Invariants []rule.Invariant `json:"invariants,omitempty"`
	// Scenarios are files and folders.
	Scenarios []string `json:"scenarios,omitempty"`
	protocol.Outside
	// Images and Data are for live pods.
	Images image.Replacements `json:"images,omitempty"`
	Data   *protocol.Data     `json:"data,omitempty"`
}

func (o Own) mapPaths(convert func(string) string) Own {
	o.Scenarios, o.Services, o.Observers = mapEach(o.Scenarios, convert), slices.Clone(o.Services), slices.Clone(o.Observers)
	o.Images = mapImagePaths(o.Images, convert)
	for _, c := range o.commands() {
		c.Dir = convert(cmp.Or(c.Dir, "."))
	}
	return o
}

// commands are those that run on this machine.
func (o Own) commands() (all []*protocol.UserCommand) {
	for i := range o.Services {
		if len(o.Services[i].Command) > 0 {
			all = append(all, &o.Services[i].UserCommand)
		}
	}
	for i := range o.Observers {
		if o.Observers[i].Pods == "" {
			all = append(all, &o.Observers[i].UserCommand)
		}
	}
	return all
}

var celName = regexp.MustCompile(`^[a-zA-Z_]\w*$`)

// validate names the line of an entry in text, which may be empty.
func (o Own) validate(text []byte) error {
	for i, invariant := range o.Invariants {
		place := LineOf(text, "invariants", i)
		switch _, err := rule.Compile(invariant.Rule); {
		case invariant.Name == "" || invariant.Rule == "":
			return fmt.Errorf("%san invariant needs a name and a rule", place)
		case slices.ContainsFunc(o.Invariants[:i], func(other rule.Invariant) bool { return other.Name == invariant.Name }):
			return fmt.Errorf("%stwo invariants are named %q; rename one", place, invariant.Name)
		case err != nil:
			return fmt.Errorf("%sthe invariant %q does not compile: %w", LineOf(text, "invariants", i, "rule"), invariant.Name, err)
		}
	}
	for i, service := range o.Services {
		if err := validateService(service); err != nil {
			return fmt.Errorf("%sunder services: %w", LineOf(text, "services", i), err)
		}
	}
	for i, observer := range o.Observers {
		switch place := LineOf(text, "observers", i); {
		case !celName.MatchString(observer.Name):
			return fmt.Errorf("%sthe observer %q needs a name of letters, digits and underscores, so that a rule can say observed.NAME", place, observer.Name)
		case slices.ContainsFunc(o.Observers[:i], func(other protocol.Observer) bool { return other.Name == observer.Name }):
			return fmt.Errorf("%stwo observers are named %q; rename one", place, observer.Name)
		case len(observer.Command) == 0:
			return fmt.Errorf("%sthe observer %s needs a command that prints JSON", place, observer.Name)
		}
	}
	return o.validateLive(text)
}

func validateService(s protocol.Service) error {
	if len(s.Hosts) == 0 {
		return errors.New("an entry needs hosts, such as [api.example.com]")
	}
	for _, host := range s.Hosts {
		if _, err := protocol.ParseHost(host); err != nil {
			return err
		}
	}
	if (len(s.Command) == 0) == (len(s.Replies) == 0) {
		return fmt.Errorf("the entry for %s needs either a command or replies", s.Hosts[0])
	}
	for _, reply := range s.Replies {
		for _, pattern := range []string{reply.Host, reply.Method, reply.Path} {
			if _, err := path.Match(pattern, ""); err != nil {
				return fmt.Errorf("%q is no pattern; close its bracket, or put a backslash before it", pattern)
			}
		}
		if reply.Path != "" && (reply.Path[0] != '/' || bytes.ContainsRune([]byte(reply.Path), '?')) {
			return fmt.Errorf("the path %q must begin with / and have no query", reply.Path)
		}
		if reply.Status != 0 && (reply.Status < 200 || reply.Status > 599) {
			return fmt.Errorf("the status %d must be from 200 to 599", reply.Status)
		}
	}
	return nil
}

// checkOwn is for what only the machine and the samples can tell.
func (p *Project) checkOwn() error {
	own := p.Config.Own
	if own.lacksSecrets() {
		return fmt.Errorf("secret values are not saved: give the invariants, services, observers and data in %s, or their values in place of %s", DisplayPath(cmp.Or(p.Config.File, ConfigName)), secret.Masked)
	}
	if err := own.validate(nil); err != nil { // a finding file may have been edited
		return err
	}
	for _, c := range own.commands() {
		if !isDir(c.Dir) {
			return fmt.Errorf("%s: %s is no folder; dir is where %s runs", ConfigName, DisplayPath(c.Dir), c.Command[0])
		}
		if _, err := c.Executable(); err != nil {
			return fmt.Errorf("%s: the command of a service or an observer cannot run; install %s, or give its path, with each argument as an item of its own: %w", ConfigName, c.Command[0], err)
		}
	}
	for _, invariant := range own.Invariants {
		if invariant.Kind != "" && !slices.ContainsFunc(p.Samples, func(s Sample) bool { return s.Ref.Kind == invariant.Kind }) {
			p.note(fmt.Sprintf("The invariant %q is vacuous: no sample is of its kind, %s.", invariant.Name, invariant.Kind))
		}
	}
	return nil
}

// withoutSecrets masks each text that holds one.
func (o Own) withoutSecrets(known *secret.Set) (safe Own) {
	_ = json.Unmarshal(encode(field.MapLeaves(decode(encode(o)), func(at field.Path, leaf any) any { // it was encoded from one
		if text, isText := leaf.(string); isText && at[0].Key != "scenarios" && at[0].Key != "images" && at.LastKey() != "dir" && known.Holds(text) {
			return secret.Masked
		}
		return leaf
	})), &safe)
	return safe
}

func (o Own) lacksSecrets() bool { return bytes.Contains(encode(o), encode(secret.Masked)) }

func (o Own) addTo(known *secret.Set) {
	data := ptr.Deref(o.Data, protocol.Data{})
	commands := [][]string{data.Write, data.Read}
	for _, observer := range o.Observers {
		commands = append(commands, observer.Command)
	}
	for _, service := range o.Services {
		commands = append(commands, service.Command)
		for _, reply := range service.Replies {
			known.AddCredentials(decode(reply.Body))
		}
	}
	for _, command := range commands {
		for i := range command {
			known.AddInput(argumentAt(command, i))
		}
	}
}

// AddScenario gives one to the sample that it is about.
func (p *Project) AddScenario(sample int, s check.Scenario) {
	p.Samples[sample].Scenarios = append(p.Samples[sample].Scenarios, s)
	if s.Case.Check == "" { // the values of a finding are the sample's, or made up
		for _, step := range s.Case.Steps {
			addSamples(p.Secrets(), slices.Concat(step.Others, step.Objects))
		}
	}
}
