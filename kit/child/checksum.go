package child

import (
	"cmp"
	"encoding/hex"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// putChecksum does what [RestartOn] asks. A change to how the checksum is computed
// would restart every user's pods.
func (p *pass) putChecksum(w *wish, configs []any) error {
	workload := w.body
	path := []string{"spec", "template"} // where a custom workload has it too
	if podSpec, ok := podSpecPaths[workload.GroupVersionKind().GroupKind()]; ok {
		path = podSpec[:len(podSpec)-1]
	}
	if lookup(lookup(workload.Object, path...), "spec") == nil {
		return fmt.Errorf("%s %s has no pod template", workload.GetKind(), workload.GetName())
	}
	values, n := map[string]any{}, 0
	err := argument{value: configs}.each(func(a argument) error {
		config, err := encode(p.cluster.GetScheme(), a.value)
		if err != nil {
			return err
		}
		if kind := config.GroupVersionKind().GroupKind(); kind != configMapKind && kind != secretKind {
			return fmt.Errorf("%s %s is neither a ConfigMap nor a Secret", config.GetKind(), config.GetName())
		}
		if k, err := p.kindOf(config.GroupVersionKind()); err == nil { // or else it is no child
			key := client.ObjectKey{Namespace: cmp.Or(config.GetNamespace(), p.owner.GetNamespace()), Name: config.GetName()}
			w.configs = append(w.configs, ref{k, key})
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
