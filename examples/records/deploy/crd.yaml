apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: peergroups.records.example.org
spec:
  group: records.example.org
  names: {kind: PeerGroup, plural: peergroups}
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
            - {rule: size(self.metadata.name) <= 63, message: the name must fit a DNS label}
          properties:
            spec:
              type: object
              required: [peers]
              properties:
                peers:
                  type: array
                  minItems: 1
                  items: {type: string, pattern: '^[a-z][-a-z0-9]*$'}
                ttl: {type: integer, format: int32, minimum: 1, default: 300}
                comment: {type: string}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
