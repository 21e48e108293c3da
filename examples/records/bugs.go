package main

import (
	"fmt"
	"slices"
)

// A bug is one that --bug plants.
type bug string

const (
	// Only an invariant sees these two: a create and an edit are wrong alike.
	dropsLastPeer  bug = "drops-last-peer"
	listsOtherName bug = "lists-other-name"

	// Only an observer sees the rest.
	ttlOnCreate  bug = "ttl-on-create"
	leavesRecord bug = "leaves-record"
	noNamespace  bug = "no-namespace"
	trustsStatus bug = "trusts-status"
	reportsFirst bug = "reports-first"
)

var bugs = []bug{dropsLastPeer, listsOtherName, ttlOnCreate, leavesRecord, noNamespace, trustsStatus, reportsFirst}

func (b *bug) String() string { return string(*b) }

func (b *bug) Set(name string) error {
	if *b = bug(name); name != "" && !slices.Contains(bugs, *b) {
		return fmt.Errorf("the bugs are %v", bugs)
	}
	return nil
}
