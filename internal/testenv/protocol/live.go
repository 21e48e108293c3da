package protocol

import (
	"encoding/json"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Live is what a worker needs to run pods from their images.
type Live struct {
	Data *Data
	// Observers are those with a selector.
	Observers []Observer
	// AllIDs is set if the worker has more than one user.
	AllIDs bool
}

// GetImage is the method that a worker calls on [ImagesFD], with a reference.
const GetImage = "Images.Get"

// LiveStepLimit is how long a step with live pods may take, not counting its pulls.
const LiveStepLimit = 5 * time.Minute

// Data has the commands that store a value in the application and read it back. Its keys are those of seatrial.yaml.
type Data struct {
	Write []string `json:"write"`
	Read  []string `json:"read"`
	InPods
}

// InPods says where a command runs.
type InPods struct {
	Pods Selector `json:"pods,omitempty"`
	// Container is each pod's default one if it is empty.
	Container string `json:"container,omitempty"`
}

// A Selector is a label selector as kubectl takes it. A file may have a map of labels in its place.
type Selector string

// ErrNoSelector is for any other value.
var ErrNoSelector = errors.New(`pods needs labels whose values are strings, as in {app: store}, or a selector, as in "app=store,role!=proxy"`)

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Selector) UnmarshalJSON(text []byte) error {
	var set labels.Set
	if json.Unmarshal(text, &set) == nil && len(set) > 0 {
		*s = Selector(set.String())
	} else if json.Unmarshal(text, (*string)(s)) != nil || *s == "" {
		return ErrNoSelector
	}
	return nil
}

// Matches is true of any pod if the selector is empty.
func (s Selector) Matches(podLabels map[string]string) bool {
	parsed, err := labels.Parse(string(s))
	return err == nil && parsed.Matches(labels.Set(podLabels))
}
