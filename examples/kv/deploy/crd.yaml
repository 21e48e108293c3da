apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kvstores.kv.example.org
spec:
  group: kv.example.org
  names: {kind: KVStore, plural: kvstores}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations:
            - {rule: "self.metadata.name.matches('^[a-z][-a-z0-9]{0,39}$')", message: the name must fit those of its pods}
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, format: int32, minimum: 2, maximum: 5, default: 2}
                greeting: {type: string, default: hello}
                format: {type: string, enum: [plain, packed], default: plain}
                eviction: {type: string, default: never}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
