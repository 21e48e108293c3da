package main

import "github.com/seatrial/seatrial/examples/internal/operator"

// The bugs that --bug plants.
const (
	// Only an invariant sees these two: a create and an edit are wrong alike.
	dropsLastPeer  = "drops-last-peer"
	listsOtherName = "lists-other-name"

	// Only an observer sees the rest.
	ttlOnCreate  = "ttl-on-create"
	leavesRecord = "leaves-record"
	noNamespace  = "no-namespace"
	trustsStatus = "trusts-status"
	reportsFirst = "reports-first"
)

var bug = operator.BugFlag(dropsLastPeer, listsOtherName, ttlOnCreate, leavesRecord, noNamespace, trustsStatus, reportsFirst)
