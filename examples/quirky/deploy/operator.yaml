apiVersion: v1
kind: ServiceAccount
metadata: {name: quirky, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quirky
rules:
  - apiGroups: [quirky.example.com]
    resources: [kiosks, kiosks/status, kiosks/finalizers]
    verbs: [get, list, watch, update]
  - apiGroups: ["", apps]
    resources: [pods, services, configmaps, persistentvolumeclaims, statefulsets, deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quirky
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quirky}
subjects:
  - {kind: ServiceAccount, name: quirky, namespace: default}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quirky, namespace: default}
spec:
  selector:
    matchLabels: {app: quirky}
  template:
    metadata:
      labels: {app: quirky}
    spec:
      serviceAccountName: quirky
      containers:
        - name: manager
          image: example.com/quirky:1.0
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
