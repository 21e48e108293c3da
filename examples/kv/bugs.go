package main

import "github.com/seatrial/seatrial/examples/internal/operator"

// The bugs that --bug plants. With simulated pods, none is an error.
const (
	// readyTooSoon has the readiness probe pass before a replica has its copy.
	readyTooSoon = "ready-too-soon"
	// keepsGreeting leaves the greeting out of the checksum that replaces the pods.
	keepsGreeting = "keeps-greeting"
	// neverConverts starts a replica in a new format without leave to take the old one's data.
	neverConverts = "never-converts"
	// joinsOnce has replicas join only until a generation has been ready.
	joinsOnce = "joins-once"
	// inOrder has the StatefulSet wait for a pod whose setting the server rejects.
	inOrder = "in-order"
)

var bug = operator.BugFlag(readyTooSoon, keepsGreeting, neverConverts, joinsOnce, inOrder)
