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
	stickyAnnotations bug = "sticky-annotations" // they and its labels are added and changed, and never removed
	staleWelcome      bug = "stale-welcome"      // the child that comes after the warm-up is never updated
	backupLeft        bug = "backup-left"        // the CronJob stays when backups are switched off
	silentResize      bug = "silent-resize"      // a new storage size is ignored without a word
	labelsInSelector  bug = "labels-in-selector" // a new label changes a selector, and the update is rejected
	lateLabels        bug = "late-labels"        // a change of labels causes no reconcile
	mergesTemplate    bug = "merges-template"    // the pod template keeps whatever the spec no longer sets
	neverPrunes       bug = "never-prunes"       // neither the CronJob nor a Service for debugging is ever deleted
	staleMount        bug = "stale-mount"        // the pods outlive a change of the configuration that they mount
	backupOnce        bug = "backup-once"        // the status says that the CronJob was made, also after backups were off
	marksLatestDone   bug = "marks-latest-done"  // the spec that it has read stands for the generation at the end of the reconcile

	// For the check panic.
	nilService        bug = "nil-service"          // it crashes if spec.service is absent
	nilBackupOnDelete bug = "nil-backup-on-delete" // deleting panics if spec.backup is absent
	hang              bug = "hang"                 // logLevel: debug blocks the only worker for ever
	untaggedImage     bug = "untagged-image"       // it takes the part after the colon of an image that has none
	externalLabels    bug = "external-labels"      // an external Service gets the pods' labels, in a map that was never made

	// For the check value.
	absentSecondsZero   bug = "absent-seconds-zero"   // a toleration for ever becomes one of 0 seconds
	zeroGraceDropped    bug = "zero-grace-dropped"    // terminationGracePeriodSeconds: 0 is taken for absent
	falseDropped        bug = "false-dropped"         // automountServiceAccountToken: false is taken for absent
	falseDefaulted      bug = "false-defaulted"       // its own update turns compress: false back into the default
	truncatedRetention  bug = "truncated-retention"   // retentionBytes passes through an int32
	firstTolerationOnly bug = "first-toleration-only" // the other tolerations are lost
	madeUpBackup        bug = "made-up-backup"        // with no spec.backup it makes a CronJob that has no schedule
	podLabelsLost       bug = "pod-labels-lost"       // they reach no pod

	// For the check ready.
	staleAgent       bug = "stale-agent"        // the agent is called ready on its old generation
	staleServers     bug = "stale-servers"      // so is the StatefulSet
	readyWithoutPods bug = "ready-without-pods" // Ready means that the children exist

	// For the check upgrade.
	strandedService bug = "stranded-service" // a Service without the new label is not managed
	changedSelector bug = "changed-selector" // this release selects its pods by another label
	upgradeRestarts bug = "upgrade-restarts" // this release changes the pod template

	// For the check drift.
	selectorDrift bug = "selector-drift" // the Service keeps whatever selector it has
	backupDrift   bug = "backup-drift"   // the CronJob, which the sample has not got, is written only when its hash differs
	welcomeOnce   bug = "welcome-once"   // only the reconcile that ends the warm-up makes the welcome page; restart sees it too

	// For the check foreign.
	wipedAnnotations bug = "wiped-annotations" // the Service's annotations are replaced whole

	// For the check churn.
	clockInTemplate bug = "clock-in-template" // each new process of the operator rolls the pods
	mapOrder        bug = "map-order"         // the Service's annotations are listed in the order of a Go map
	idleWrites      bug = "idle-writes"       // every reconcile applies the configuration

	// For the check deletion.
	finalizerNeedsServers bug = "finalizer-needs-servers" // the finalizer stays if there is no StatefulSet
	remakesChildren       bug = "remakes-children"        // children are made for a depot that is being deleted in the foreground

	// For the check restart.
	rollsOnChange bug = "rolls-on-change" // only the reconcile that changes the configuration rolls the pods
	prunesInPairs bug = "prunes-in-pairs" // only the reconcile that deletes the CronJob deletes its plan
	resizesOnce   bug = "resizes-once"    // only the reconcile that deletes the StatefulSet resizes its PVCs

	// For the check rollback.
	waitsForRollout bug = "waits-for-rollout" // the StatefulSet is left alone during a rollout
	orderedPods     bug = "ordered-pods"      // Kubernetes waits on the stuck pod

	// For the check rbac.
	unlistedKind bug = "unlisted-kind" // it reads PodDisruptionBudgets, which its role does not allow

	// For the check isolation.
	retiresNamesakes bug = "retires-namesakes" // a deletion marks the Services of that name in every namespace
	anyName          bug = "any-name"          // a name too long for its children is not refused

	// For the check wiring.
	unnamedPort bug = "unnamed-port" // the Service's target is a name that no container gives a port

	// For the check stale.
	countsInCache   bug = "counts-in-cache"   // it makes a CronJob with a generated name whenever its cache has none
	appliesPassword bug = "applies-password"  // it applies a new password whenever its cache has none
	patchesPhase    bug = "patches-phase"     // it patches the status with no resourceVersion
	remembersName   bug = "remembers-name"    // it has no finalizer, and knows a depot by its name until it sees that gone
	believesOldList bug = "believes-old-list" // its informers begin with a list of any age, and it deletes by that

	// For the check disruption.
	staysReady        bug = "stays-ready"          // Ready is never taken back for a generation
	keepsAddress      bug = "keeps-address"        // the Service names the first address that a server had
	countsFailedPod   bug = "counts-failed-pod"    // a pod of its own that has ended is not replaced
	exitsOnWatchError bug = "exits-on-watch-error" // a watch that fails ends the process

	// For the check reference.
	givesUpOnLogin bug = "gives-up-on-login" // a Secret that is missing once is not looked for again
	readsLoginOnce bug = "reads-login-once"  // a new password in it never reaches the servers
	unwatchedLogin bug = "unwatched-login"   // no reconcile follows a change of it
)

var bugs = []bug{
	staleAnnotations, stickyAnnotations, staleWelcome, backupLeft, silentResize, labelsInSelector, lateLabels, mergesTemplate, neverPrunes, staleMount,
	nilService, nilBackupOnDelete, hang, untaggedImage, externalLabels,
	absentSecondsZero, zeroGraceDropped, falseDropped, falseDefaulted, truncatedRetention, firstTolerationOnly, madeUpBackup, podLabelsLost,
	staleAgent, staleServers, readyWithoutPods,
	strandedService, changedSelector, upgradeRestarts,
	selectorDrift, welcomeOnce, wipedAnnotations, clockInTemplate, mapOrder, idleWrites, finalizerNeedsServers, rollsOnChange,
	waitsForRollout, orderedPods, unlistedKind, retiresNamesakes, anyName, remakesChildren, backupDrift, unnamedPort,
	backupOnce, marksLatestDone, prunesInPairs, resizesOnce, countsInCache, appliesPassword, patchesPhase, remembersName, believesOldList,
	staysReady, keepsAddress, countsFailedPod, exitsOnWatchError, givesUpOnLogin, readsLoginOnce, unwatchedLogin,
}

func (b *bug) String() string { return string(*b) }

func (b *bug) Set(name string) error {
	if name != "" && !slices.Contains(bugs, bug(name)) {
		return fmt.Errorf("the bugs are %v", bugs)
	}
	*b = bug(name)
	return nil
}
