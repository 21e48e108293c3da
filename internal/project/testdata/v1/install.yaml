apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: stores.example.com}
spec:
  group: example.com
  names: {kind: Store, plural: stores}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: integer, minimum: 1}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop-operator, namespace: system}
spec:
  template:
    spec:
      containers: [{name: proxy}, {name: manager}]
