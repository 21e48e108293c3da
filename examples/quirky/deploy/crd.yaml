apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kiosks.quirky.example.com
spec:
  group: quirky.example.com
  names: {kind: Kiosk, plural: kiosks}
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
          properties:
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 40, pattern: '^[a-z][-a-z0-9]*$'}
            spec:
              type: object
              required: [size]
              properties:
                size: {type: integer, format: int32, minimum: 1, maximum: 3}
                tills:
                  type: object
                  properties:
                    replicas: {type: integer, format: int32, minimum: 1, maximum: 3, description: Takes the place of size.}
                runners:
                  type: object
                  properties:
                    replicas: {type: integer, format: int32, minimum: 1, maximum: 3, description: Defaults to 1.}
                capacity: {type: string, enum: [2Gi, 3Gi], description: The size of each volume. It cannot be changed.}
                storageClassName: {type: string}
                stock: {type: string, enum: [papers, sweets], description: The goods to initialize the database.}
                ledger: {type: string, enum: [2Gi, 3Gi], description: The size of the ledger.}
                route: {type: string, enum: [north, south], description: Where the courier goes.}
                courierStrategy: {type: string, enum: [OnDelete, Replace], default: OnDelete}
                site: {type: string, description: Selects the nodes.}
                restartTomorrow: {type: boolean}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
