package project

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/secret"
)

// Secrets has what is secret in the project's input. A run adds to it what the operator puts in Secrets.
func (p *Project) Secrets() *secret.Set {
	if p.secrets != nil {
		return p.secrets
	}
	p.secrets = secret.NewSet()
	for _, sample := range p.Samples {
		if p.madeSamples {
			for _, leaf := range field.Leaves(sample.Object) {
				p.secrets.Spare(secret.Text(leaf))
			}
		}
		spareEnums(p.secrets, sample)
		addSamples(p.secrets, slices.Concat(sample.Before, []json.RawMessage{encode(sample.Object)}, sample.After))
	}
	p.Config.addTo(p.secrets)
	addManifests(p.secrets, p.Current.Objects())
	if p.Previous != nil {
		addManifests(p.secrets, p.Previous.Objects())
	}
	return p.secrets
}

// SecretsOf is [Project.Secrets] for a config that does not load, as far as it can be read.
func SecretsOf(config Config) *secret.Set {
	older, _ := emulated(config.KubernetesVersion)
	manifests, _ := readRelease(&config.ReleaseConfig, render.Target{Kubernetes: older})
	return secretsIn(config, manifests)
}

func secretsIn(config Config, manifests []manifest) *secret.Set {
	known := secret.NewSet()
	config.addTo(known)
	addManifests(known, encodeAll(manifests))
	return known
}

func (c Config) addTo(known *secret.Set) {
	c.Own.addTo(known)
	for _, release := range c.releases() {
		for name, value := range release.Env {
			known.AddInput(name, value)
		}
		for _, list := range release.argLists() {
			for i := range *list {
				known.AddInput(argumentAt(*list, i))
			}
		}
		addValues(known, release.Helm)
	}
}

func addValues(known *secret.Set, values render.Values) {
	fromFiles, _ := render.Values{Files: values.Files}.Merged() // rendering says what is wrong with them
	known.AddFields(fromFiles)
	for _, a := range assignments(values.Set) {
		known.AddFields(a.Values())
	}
}

func addManifests(known *secret.Set, manifests []json.RawMessage) {
	for _, document := range manifests {
		known.AddSecret(document)
		var header struct{ Kind string }
		if json.Unmarshal(document, &header) == nil && header.Kind != "CustomResourceDefinition" {
			object := decode(document)
			if spareNames(known, object); header.Kind == "Deployment" {
				known.AddCredentials(object)
			}
		}
	}
}

func addSamples(known *secret.Set, documents []json.RawMessage) {
	for _, document := range documents {
		object := decode(document)
		if spareNames(known, object); object["kind"] == "Secret" {
			known.AddSecret(document)
		} else {
			known.AddFields(object)
		}
	}
}

func spareNames(known *secret.Set, object field.Object) {
	for _, path := range []field.Path{field.Keys("apiVersion"), field.Keys("kind"), field.Keys("metadata", "name"), field.Keys("metadata", "namespace")} {
		if name, found := field.Get(object, path); found {
			known.Spare(secret.Text(name))
		}
	}
}

// spareEnums keeps enum values from being masked, since anyone can read them in the CRD.
func spareEnums(known *secret.Set, sample Sample) {
	for path, leaf := range field.Leaves(decode(encode(sample.Schema))) {
		if path.LastKey() == "enum" {
			known.Spare(secret.Text(leaf))
		}
	}
}

// maskChartError masks every value of --set, since a chart that does not render cannot show which of them end up in a Secret.
func maskChartError(err error, values render.Values) error {
	known := secret.NewSet()
	addValues(known, values)
	for _, a := range assignments(values.Set) {
		for _, leaf := range field.Leaves(a.Values()) {
			known.Add(secret.Text(leaf))
		}
	}
	return errors.New(known.Mask(err.Error()))
}

// maskSampleError is for the schema's errors, which quote values.
func maskSampleError(err error, samples []manifest) error {
	known := secret.NewSet()
	addSamples(known, encodeAll(samples))
	return known.MaskError(err)
}

// argumentAt returns a word of a command line with the flag that it is the value of, if any.
func argumentAt(words []string, i int) (flag, value string) {
	if flag, value, found := strings.Cut(words[i], "="); found && strings.HasPrefix(flag, "-") {
		return flag, value
	}
	if i > 0 {
		flag = secret.FlagOf(words[i-1], words[i])
	}
	return flag, words[i]
}

func assignments(entries []string) (all []render.Assignment) {
	for _, entry := range entries {
		all = append(all, render.Assignments(entry)...)
	}
	return all
}

func encode(plain any) json.RawMessage {
	encoded, _ := json.Marshal(plain) // it was decoded from JSON
	return encoded
}

func encodeAll(manifests []manifest) (documents []json.RawMessage) {
	for _, m := range manifests {
		documents = append(documents, m.encoded())
	}
	return documents
}

func decode(document json.RawMessage) (object field.Object) {
	_ = utiljson.Unmarshal(document, &object) // anything but an object has no fields
	return object
}
