apiVersion: v1
kind: Namespace
metadata:
  name: flawed-system
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: flawed, namespace: flawed-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flawed
rules:
  - apiGroups: [flawed.example.com]
    resources: [depots, depots/status, depots/finalizers]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [""]
    resources: [secrets, configmaps, services, pods, persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets, daemonsets, deployments, replicasets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: flawed
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flawed}
subjects:
  - {kind: ServiceAccount, name: flawed, namespace: flawed-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: flawed, namespace: flawed-system}
spec:
  selector:
    matchLabels: {app: flawed}
  template:
    metadata:
      labels: {app: flawed}
    spec:
      serviceAccountName: flawed
      containers:
        - name: manager
          image: example.com/flawed:2.0
          command: [/manager]
          args: [--leader-elect, "--health-probe-bind-address=:8081"]
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
