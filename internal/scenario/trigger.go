package scenario

import "strings"

// A Trigger is a way to make an operator reconcile.
type Trigger string

// A touch gives the resource a new version, with nothing in it that an operator copies to its children, as
// many do with annotations. A decoy is a child that comes and goes at once. Operators that filter out
// changes of metadata still see that.
const (
	Touch            Trigger = "touch"
	Annotation       Trigger = "annotation"
	DecoyService     Trigger = "decoy-service"
	DecoyConfigMap   Trigger = "decoy-configmap"
	DecoyDeployment  Trigger = "decoy-deployment"
	DecoyStatefulSet Trigger = "decoy-statefulset"
	Restart          Trigger = "restart"
)

// CheapTriggers are those worth trying before a restart, the cheapest first.
var CheapTriggers = []Trigger{Touch, Annotation, DecoyConfigMap, DecoyService, DecoyDeployment, DecoyStatefulSet}

// Thorough is how many triggers in vain outlast an operator that counts a few requeues without writing anything.
func (t Trigger) Thorough() int {
	if t == Restart {
		return 1
	}
	return 4
}

// TriggerMark is what a trigger leaves: as an annotation, in generateName, or as the name of a decoy.
const TriggerMark = "seatrial-trigger"

// NamePrefix is an object's generateName, unless that is a trigger's, which the operator has copied.
func NamePrefix(generateName string) string {
	if strings.HasPrefix(generateName, TriggerMark) {
		return ""
	}
	return generateName
}
