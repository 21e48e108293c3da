package main

import (
	"fmt"
	"slices"
)

// A bug is planted with --bug. Search for its name to see the faulty line.
type bug string

const (
	// For the check update.
	staleAnnotations  bug = "stale-annotations"  // the Service gets its annotations on create only
	stickyAnnotations bug = "sticky-annotations" // they are added and changed, and never removed
	staleWelcome      bug = "stale-welcome"      // the child that comes after the warm-up is never updated
	backupLeft        bug = "backup-left"        // the CronJob stays when backups are switched off
	silentResize      bug = "silent-resize"      // a new storage size is ignored without a word
	labelsInSelector  bug = "labels-in-selector" // a new label changes a selector, and the update is rejected
	lateLabels        bug = "late-labels"        // a change of labels causes no reconcile

	// For the check panic.
	nilService        bug = "nil-service"          // it crashes if spec.service is absent
	nilBackupOnDelete bug = "nil-backup-on-delete" // deleting panics if spec.backup is absent

	// For the check value.
	absentSecondsZero   bug = "absent-seconds-zero"   // a toleration for ever becomes one of 0 seconds
	zeroGraceDropped    bug = "zero-grace-dropped"    // terminationGracePeriodSeconds: 0 is taken for absent
	falseDropped        bug = "false-dropped"         // automountServiceAccountToken: false is taken for absent
	falseDefaulted      bug = "false-defaulted"       // its own update turns compress: false back into the default
	truncatedRetention  bug = "truncated-retention"   // retentionBytes passes through an int32
	firstTolerationOnly bug = "first-toleration-only" // the other tolerations are lost

	// For the check ready.
	staleAgent       bug = "stale-agent"        // the agent is called ready on its old generation
	staleServers     bug = "stale-servers"      // so is the StatefulSet
	readyWithoutPods bug = "ready-without-pods" // Ready means that the children exist

	// For the check upgrade.
	strandedService bug = "stranded-service" // a Service without the new label is not managed
	changedSelector bug = "changed-selector" // this release selects its pods by another label
	upgradeRestarts bug = "upgrade-restarts" // this release changes the pod template

	// No check's bug, and no reason for a run to fail.
	hang bug = "hang" // logLevel: debug blocks the only worker for ever
)

var bugs = []bug{
	staleAnnotations, stickyAnnotations, staleWelcome, backupLeft, silentResize, labelsInSelector, lateLabels,
	nilService, nilBackupOnDelete,
	absentSecondsZero, zeroGraceDropped, falseDropped, falseDefaulted, truncatedRetention, firstTolerationOnly,
	staleAgent, staleServers, readyWithoutPods,
	strandedService, changedSelector, upgradeRestarts,
	hang,
}

func (b *bug) String() string { return string(*b) }

func (b *bug) Set(name string) error {
	if name != "" && !slices.Contains(bugs, bug(name)) {
		return fmt.Errorf("the bugs are %v", bugs)
	}
	*b = bug(name)
	return nil
}
