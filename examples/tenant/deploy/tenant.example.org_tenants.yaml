---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: tenants.tenant.example.org
spec:
  group: tenant.example.org
  names:
    kind: Tenant
    listKind: TenantList
    plural: tenants
    singular: tenant
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Ready
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          A Tenant is a set of storage servers. Its name and a zone's must together fit the
          52 characters that a StatefulSet's name can have if it is to get pods.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: TenantSpec is what the user asks for.
            properties:
              agent:
                description: Agent is the pod that runs on every node.
                properties:
                  image:
                    pattern: ^\S+$
                    type: string
                required:
                - image
                type: object
              credentialsSecret:
                description: CredentialsSecret names a Secret with the key password.
                  Without it one is generated.
                type: string
              image:
                description: Image is that of the servers.
                pattern: ^\S+$
                type: string
              zones:
                description: Zones may be added and removed. A removed zone's volumes
                  are kept.
                items:
                  description: A Zone is a group of like servers.
                  properties:
                    name:
                      description: Name has no hyphen, so that TENANT-ZONE is never
                        another tenant's.
                      maxLength: 15
                      pattern: ^[a-z][a-z0-9]*$
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      type: object
                    servers:
                      format: int32
                      maximum: 32
                      minimum: 0
                      type: integer
                    storage:
                      default: 1Gi
                      description: Storage is the size of each server's volume.
                      maxLength: 8
                      pattern: ^[1-9][0-9]*(Mi|Gi|Ti)$
                      type: string
                      x-kubernetes-validations:
                      - message: a StatefulSet's claim template is immutable
                        rule: self == oldSelf
                    tolerations:
                      items:
                        description: A Toleration is a pod's, but for its seconds.
                        properties:
                          effect:
                            enum:
                            - NoSchedule
                            - PreferNoSchedule
                            - NoExecute
                            type: string
                          key:
                            type: string
                          operator:
                            description: A toleration operator is the set of operators
                              that can be used in a toleration.
                            enum:
                            - Exists
                            - Equal
                            type: string
                          tolerationSeconds:
                            description: TolerationSeconds is how long a pod stays
                              on a tainted node. Absent is for ever.
                            properties:
                              seconds:
                                description: Seconds of 0 is "evict at once".
                                format: int64
                                type: integer
                            required:
                            - seconds
                            type: object
                          value:
                            type: string
                        type: object
                      maxItems: 16
                      type: array
                  required:
                  - name
                  - servers
                  type: object
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - agent
            - image
            - zones
            type: object
          status:
            description: TenantStatus says whether the children are rolled out.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must start with a letter, and have no dots and at most
            36 characters
          rule: self.metadata.name.matches('^[a-z][-a-z0-9]{0,35}$')
    served: true
    storage: true
    subresources:
      status: {}
