apiVersion: v1
kind: ServiceAccount
metadata: {name: records-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: records-operator}
rules:
  - {apiGroups: [records.example.org], resources: [peergroups], verbs: [get, list, watch, patch]}
  - {apiGroups: [records.example.org], resources: [peergroups/status, peergroups/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: records-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: records-operator}
subjects: [{kind: ServiceAccount, name: records-operator, namespace: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: records-operator}
spec:
  selector: {matchLabels: {app: records-operator}}
  template:
    metadata: {labels: {app: records-operator}}
    spec:
      serviceAccountName: records-operator
      containers:
        - name: operator
          image: records-operator:latest
          env: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
