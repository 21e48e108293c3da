apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notices.python.example.com}
spec:
  group: python.example.com
  names: {kind: Notice, plural: notices}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [title]
              properties:
                title: {type: string}
                footer: {type: string}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: notice-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: notice-operator}
rules:
  - {apiGroups: [python.example.com], resources: [notices], verbs: [watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: notice-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: notice-operator}
subjects: [{kind: ServiceAccount, name: notice-operator, namespace: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notice-operator}
spec:
  selector: {matchLabels: {app: notice-operator}}
  template:
    metadata: {labels: {app: notice-operator}}
    spec:
      serviceAccountName: notice-operator
      containers:
        - {name: operator, image: notice-operator, command: [python3, /app/main.py]}
