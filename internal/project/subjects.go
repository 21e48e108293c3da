package project

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// completeSubjects is for manifests that leave the namespace to `kustomize edit set namespace`, which
// sets it on a ServiceAccount and on the subjects that name it. Here that account goes to default.
// A RoleBinding needs no such help, since its subjects default to its own namespace.
func completeSubjects(manifests []manifest) {
	var unplaced []string
	for _, account := range ofKind(manifests, corev1.GroupName, rbacv1.ServiceAccountKind) {
		if account.GetNamespace() == "" {
			unplaced = append(unplaced, account.GetName())
		}
	}
	for i, m := range manifests {
		if !m.is(rbacv1.GroupName, "ClusterRoleBinding") || m.fromChart() {
			continue
		}
		subjects, _ := m.Object["subjects"].([]any)
		for _, subject := range subjects {
			fields, _ := subject.(map[string]any)
			name, _ := fields["name"].(string)
			if namespace := fields["namespace"]; fields["kind"] == rbacv1.ServiceAccountKind && (namespace == nil || namespace == "") && slices.Contains(unplaced, name) {
				fields["namespace"] = metav1.NamespaceDefault
				manifests[i].note = fmt.Sprintf("A subject of the %s has no namespace, so it gets default, like its ServiceAccount. The API server would reject it as it is.", m.ref())
			}
		}
	}
}
