package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file reads what a resource's status says about being ready.

var (
	readyWord  = regexp.MustCompile(`(?i)ready|available|healthy|running|deployed|rolled ?out|stable|green`)
	notYetWord = regexp.MustCompile(`(?i)pending|creating|initiali[sz]|progress|provisioning|starting|waiting|not ?(ready|available)|un(ready|available|healthy|stable)|warming`)
	// Kubernetes' own workloads are Available all through a rollout.
	servingWord = regexp.MustCompile(`(?i)available|healthy|green`)
	// These say of the whole resource that it works, and leave no room for another meaning.
	plainlyReady = regexp.MustCompile(`(?i)^(ready|available|healthy)$`)
	readyCount   = regexp.MustCompile(`(?i)^(ready|available)(replicas|pods|nodes|instances|members)?$`)
)

// A claim is one statement in a status that the resource is ready.
type claim struct {
	// path and value are where it stands, and what.
	path, value string
	// plain is set if it can mean nothing else, and count if it is a number of pods.
	plain, count bool
	// generation is the one that it says it is about, or 0.
	generation int64
}

func claimsOf(resource field.Object) (claims []claim) {
	status, _ := resource["status"].(field.Object)
	observed, _ := status["observedGeneration"].(int64)
	if text, isText := status["observedGeneration"].(string); isText {
		observed, _ = strconv.ParseInt(text, 10, 64)
	}
	positive := func(text string) bool { return readyWord.MatchString(text) && !notYetWord.MatchString(text) }
	for _, c := range conditionsOf(resource) {
		if c.Status == "True" && positive(c.Type) {
			made := claim{path: "status.conditions[type=" + c.Type + "].status", value: c.Status, plain: plainlyReady.MatchString(c.Type), generation: observed}
			if c.ObservedGeneration != 0 {
				made.generation = c.ObservedGeneration
			}
			claims = append(claims, made)
		}
	}
	for name, content := range status {
		made := claim{path: "status." + name, value: fmt.Sprint(content), generation: observed}
		switch content := content.(type) {
		case bool:
			if made.plain = plainlyReady.MatchString(name); content && positive(name) {
				claims = append(claims, made)
			}
		case string:
			if made.plain = plainlyReady.MatchString(content); isPhase(name) && positive(content) {
				claims = append(claims, made)
			}
		case int64:
			if made.plain, made.count = true, true; content > 0 && readyCount.MatchString(name) {
				claims = append(claims, made)
			}
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return strings.Compare(a.path, b.path) })
	return claims
}

func isPhase(name string) bool {
	return slices.ContainsFunc([]string{"phase", "state", "status", "health"}, func(end string) bool { return strings.HasSuffix(strings.ToLower(name), end) })
}

func (c claim) among(claims []claim) bool {
	return slices.ContainsFunc(claims, func(other claim) bool { return other.path == c.path && (c.count || other.value == c.value) })
}

// Unfinished reports whether the resource's own status, at the end of a recording, says that more is to come.
func (s *Subject) Unfinished(recording *trial.Recording) bool {
	resource := s.stored(recording)
	status, _ := resource["status"].(field.Object)
	for name, content := range status {
		if text, isText := content.(string); isText && isPhase(name) && notYetWord.MatchString(text) {
			return true
		}
	}
	return slices.ContainsFunc(conditionsOf(resource), func(c condition) bool { return plainlyReady.MatchString(c.Type) && c.Status != "True" })
}

// EndedTooSoon reports whether an apply left the resource unfinished, as the
// sample is not, with nothing held and nothing that the operator objects to or waits for.
func (s *Subject) EndedTooSoon(c trial.Case, recording *trial.Recording) bool {
	if s.Unfinished(s.Baseline) || recording.Broken != "" || recording.Last().End != trial.Settled || c.Upgrades() {
		return false
	}
	// A resource that was disturbed or broken on purpose has reason to be unfinished.
	if slices.ContainsFunc(c, func(step trial.Step) bool {
		return step.Fault != nil || step.Verb == trial.Tamper || slices.ContainsFunc(step.Objects, func(o json.RawMessage) bool { return bytes.Contains(o, []byte(trial.Unobtainable)) })
	}) {
		return false
	}
	for i, step := range recording.Steps {
		soFar := recording.Until(i + 1)
		if c[i].Verb == trial.Apply && c[i].Hold.What == "" && s.Unfinished(soFar) &&
			len(Dials(step))+len(rejections(step))+len(Lab{Subject: s}.objections(soFar, i)) == 0 {
			return true
		}
	}
	return false
}
