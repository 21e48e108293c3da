apiVersion: v1
kind: ServiceAccount
metadata: {name: kv-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kv-operator}
rules:
  - {apiGroups: [kv.example.org], resources: [kvstores], verbs: [get, list, watch, patch]}
  - {apiGroups: [kv.example.org], resources: [kvstores/status, kvstores/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [configmaps, services], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kv-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kv-operator}
subjects: [{kind: ServiceAccount, name: kv-operator, namespace: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kv-operator}
spec:
  selector: {matchLabels: {app: kv-operator}}
  template:
    metadata: {labels: {app: kv-operator}}
    spec:
      serviceAccountName: kv-operator
      containers:
        - name: operator
          image: kv-operator:latest
          env: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
