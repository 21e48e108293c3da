// Package hazard is one table of the things that go wrong in managing children and
// in judging rollouts. The kit and its rivals are run through the same rows, on a
// real API server.
package hazard

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
)

// Operator is the name of the operator in every row, and FormerManager the field
// manager of its older releases.
const (
	Operator      = "shop-operator"
	FormerManager = "shop-operator-old"
)

// A Request is one reconcile. The library may modify the children.
type Request struct {
	Owner    *corev1.ConfigMap
	Children []*unstructured.Unstructured
	Recreate bool
}

// Sync makes an owner's children what the request says.
type Sync func(context.Context, Request) error

// A Library is a way of managing children.
type Library struct {
	Name        string
	Start       func(cluster.Cluster) (Sync, error)
	IsImmutable func(error) bool
}

// A Row is one promise.
type Row struct {
	Name string
	run  func(*Trial)
}

// Rows returns the promises about children.
func Rows() []Row { return slices.Concat(editRows, restRows, ownershipRows, lifecycleRows, dataRows) }

// Run returns how the library broke the promise, or nil. What goes wrong in setting
// the scene is no verdict, and ends the test.
func (r Row) Run(t testing.TB, s *Subject) (err error) {
	defer func() {
		s.Process.Intercept(nil)
		switch p := recover().(type) {
		case nil:
		case broken:
			err = p
		default:
			panic(p)
		}
	}()
	r.run(s.NewTrial(t))
	return nil
}

type broken struct{ error }

func expect(holds bool, format string, args ...any) {
	if !holds {
		panic(broken{fmt.Errorf(format, args...)})
	}
}
