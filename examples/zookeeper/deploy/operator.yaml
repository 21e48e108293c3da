apiVersion: v1
kind: Namespace
metadata:
  name: zookeeper-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: zookeeper-operator
  namespace: zookeeper-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zookeeper-operator
rules:
  - apiGroups: [zookeeper.example.org]
    resources: [ensembles]
    verbs: [get, list, watch]
  - apiGroups: [zookeeper.example.org]
    resources: [ensembles/status, ensembles/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zookeeper-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zookeeper-operator
subjects:
  - kind: ServiceAccount
    name: zookeeper-operator
    namespace: zookeeper-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zookeeper-operator
  namespace: zookeeper-system
rules:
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
  name: zookeeper-operator
  namespace: zookeeper-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zookeeper-operator
subjects:
  - kind: ServiceAccount
    name: zookeeper-operator
    namespace: zookeeper-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: zookeeper-operator
  namespace: zookeeper-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: zookeeper-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: zookeeper-operator
    spec:
      serviceAccountName: zookeeper-operator
      containers:
        - name: manager
          image: zookeeper-operator:v1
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
