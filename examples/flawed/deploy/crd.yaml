apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: depots.flawed.example.com
spec:
  group: flawed.example.com
  names: {kind: Depot, plural: depots}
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
            spec:
              type: object
              properties:
                replicas: {type: integer, format: int32, minimum: 0, maximum: 3}
                image: {type: string}
                paused: {type: boolean, description: The operator leaves a paused depot as it is.}
                logLevel: {type: string, enum: [info, debug]}
                compress: {type: boolean, default: true}
                retentionBytes: {type: integer, format: int64, minimum: 0}
                shards: {type: integer, format: int32, minimum: 1}
                welcome: {type: string, description: The text of the welcome page.}
                loginSecret: {type: string, description: The name of a Secret with a password for the servers.}
                storageSize:
                  anyOf: [{type: integer}, {type: string}]
                  pattern: '^[1-9][0-9]*(Mi|Gi)$'
                  x-kubernetes-int-or-string: true
                terminationGracePeriodSeconds: {type: integer, format: int64, minimum: 0}
                automountServiceAccountToken: {type: boolean}
                podLabels: {type: object, additionalProperties: {type: string}}
                tolerations:
                  type: array
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      operator: {type: string}
                      value: {type: string}
                      effect: {type: string}
                      tolerationSeconds: {type: integer, format: int64}
                service:
                  type: object
                  properties:
                    annotations: {type: object, additionalProperties: {type: string}}
                    external: {type: boolean, description: Makes the Service a load balancer.}
                backup:
                  type: object
                  properties:
                    enabled: {type: boolean}
                    schedule: {type: string, description: A cron schedule.}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
