package stable_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/kit/stable"
)

func ExampleOf() {
	agent := &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Generation: 1},
		Status: appsv1.DaemonSetStatus{
			ObservedGeneration:     1,
			DesiredNumberScheduled: 3, CurrentNumberScheduled: 3, UpdatedNumberScheduled: 3, NumberAvailable: 3,
		},
	}
	fmt.Println(stable.Of(agent))

	agent.Generation++ // an edit that its controller has yet to see
	fmt.Println(stable.Of(agent))
	// Output:
	// stable: pods available (have 3, want 3)
	// progressing: generation observed (have 1, want 2)
}
