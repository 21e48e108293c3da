apiVersion: v1
kind: Namespace
metadata:
  name: flagdproxy-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: flagdproxy-operator
  namespace: flagdproxy-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flagdproxy-operator
rules:
  - apiGroups: [flagdproxy.example.org]
    resources: [flagsources]
    verbs: [get, list, watch]
  - apiGroups: [flagdproxy.example.org]
    resources: [flagsources/status, flagsources/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: flagdproxy-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: flagdproxy-operator
subjects:
  - kind: ServiceAccount
    name: flagdproxy-operator
    namespace: flagdproxy-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: flagdproxy-operator
  namespace: flagdproxy-system
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments/finalizers]
    verbs: [update]
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flagdproxy-operator
  namespace: flagdproxy-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: flagdproxy-operator
subjects:
  - kind: ServiceAccount
    name: flagdproxy-operator
    namespace: flagdproxy-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flagdproxy-operator
  namespace: flagdproxy-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: flagdproxy-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flagdproxy-operator
    spec:
      serviceAccountName: flagdproxy-operator
      containers:
        - name: manager
          image: flagdproxy-operator:v2
          args:
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
