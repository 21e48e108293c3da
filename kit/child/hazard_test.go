package child_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

func TestHazards(t *testing.T) {
	for form, library := range map[string]hazard.Library{
		"typed":         hazard.Kit(hazard.Typed),
		"configuration": hazard.Kit(hazard.Configuration),
		"unstructured":  hazard.Kit(func(u *unstructured.Unstructured) (*unstructured.Unstructured, error) { return u, nil }),
	} {
		t.Run(form, func(t *testing.T) {
			subject := hazard.Start(t, library)
			for _, row := range hazard.Rows() {
				t.Run(row.Name, func(t *testing.T) { testcluster.Must(t, row.Run(t, subject)) })
			}
		})
	}
}
