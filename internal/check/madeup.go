package check

import "fmt"

// This file is the part of the check value that looks at what an operator makes up for a field that is left out.

const madeUp Aspect = "made-up"

func planMadeUp(lab Lab) (experiments []Experiment) {
	for _, sparse := range lab.Plan.Sparse {
		if sparse.OnlyLacks {
			experiments = append(experiments, Experiment{Field: sparse.Field, Root: sparse.Field, Aspect: madeUp, Steps: Create(sparse.Resource)})
		}
	}
	return experiments
}

// judgeMadeUp blames an invalid child on the operator, since every value in the resource is one of the sample's.
func judgeMadeUp(lab Lab, e Experiment) Verdict {
	recording := lab.record(lab.thorough(e.Steps))
	if _, bad := unusable(recording); bad { // the check panic has the same case
		return Verdict{}
	}
	rejected, bad := lab.newRejection(recording.Steps...)
	if !bad {
		return Verdict{Outcome: Pass}
	}
	if objection, found := lab.objectionToCreate(recording); found {
		return verdictf(Refused, "%s", objection)
	}
	return suspect(Suspicion{
		Cause: fmt.Sprint(madeUp, " ", rejected.Resource, " ", rejectedField(rejected.Error)), Severity: Error,
		Message: "With an optional part left out, the operator makes a child that the API server rejects, and nothing tells the user: " + rejected.Error,
		Fix:     "Leave out of the child what the user left out, or give it a default. If the operator cannot do without it, make it required in the schema.",
	})
}
