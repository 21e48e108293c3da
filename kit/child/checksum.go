package child

import (
	"encoding/hex"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// putChecksum does what [RestartOn] asks. A change to how the checksum is computed
// would restart every user's pods.
func putChecksum(scheme *runtime.Scheme, workload *unstructured.Unstructured, configs []any) error {
	path := []string{"spec", "template"} // where a custom workload has it too
	if podSpec, ok := podSpecPaths[workload.GroupVersionKind().GroupKind()]; ok {
		path = podSpec[:len(podSpec)-1]
	}
	if lookup(lookup(workload.Object, path...), "spec") == nil {
		return fmt.Errorf("%s %s has no pod template", workload.GetKind(), workload.GetName())
	}
	values, n := map[string]any{}, 0
	err := argument{value: configs}.each(func(a argument) error {
		config, err := encode(scheme, a.value)
		if err != nil {
			return err
		}
		if kind := config.GroupVersionKind().GroupKind(); kind != configMapKind && kind != secretKind {
			return fmt.Errorf("%s %s is neither a ConfigMap nor a Secret", config.GetKind(), config.GetName())
		}
		for _, field := range []string{"data", "binaryData"} {
			for key, value := range object(config.Object[field]) {
				values[fmt.Sprintf("%d/%s/%s", n, field, key)] = value
			}
		}
		n++
		return nil
	})
	if err != nil {
		return err
	}
	sum, err := digestOf(values)
	if err != nil {
		return err
	}
	template := object(lookup(workload.Object, path...))
	if object(template["metadata"]) == nil {
		template["metadata"] = map[string]any{}
	}
	put(object(template["metadata"]), "annotations", checksumAnnotation, hex.EncodeToString(sum[:]))
	return nil
}
