---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: ensembles.zookeeper.example.org
spec:
  group: zookeeper.example.org
  names:
    kind: Ensemble
    listKind: EnsembleList
    plural: ensembles
    singular: ensemble
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Ready
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: An Ensemble is a ZooKeeper cluster. Its name must fit into those
          of its Services.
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
            description: EnsembleSpec is what the user asks for.
            properties:
              adminServerService:
                description: AdminService customises the Service of ZooKeeper's AdminServer.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    type: object
                  external:
                    description: External makes it a LoadBalancer.
                    type: boolean
                type: object
              clientService:
                description: Service customises one of the ensemble's Services.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              config:
                description: Config goes into zoo.cfg. A change restarts the members,
                  one at a time.
                properties:
                  maxClientCnxns:
                    description: MaxClientCnxns limits the connections from one address.
                      0 is no limit.
                    format: int32
                    minimum: 0
                    type: integer
                  tickTime:
                    description: TickTime is in milliseconds.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              domainName:
                description: DomainName has external-dns publish the members as NAME-headless.DOMAIN.
                maxLength: 190
                type: string
              headlessService:
                description: Service customises one of the ensemble's Services.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              image:
                default: zookeeper:3.9
                description: Image must have zkServer.sh on its PATH.
                pattern: ^\S+$
                type: string
              nodeSelector:
                additionalProperties:
                  type: string
                type: object
              replicas:
                default: 3
                description: |-
                  Replicas is the number of members. Membership is static: a safe resize takes
                  ZooKeeper's own reconfig command, which this operator does not speak.
                format: int32
                maximum: 7
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: the membership is immutable
                  rule: self == oldSelf
              storage:
                default: 1Gi
                description: Storage is the size of each member's volume.
                maxLength: 8
                pattern: ^[1-9][0-9]*(Mi|Gi|Ti)$
                type: string
                x-kubernetes-validations:
                - message: a StatefulSet's claim template is immutable
                  rule: self == oldSelf
            type: object
          status:
            description: EnsembleStatus says whether the children are rolled out.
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
            50 characters
          rule: self.metadata.name.matches('^[a-z][-a-z0-9]{0,49}$')
    served: true
    storage: true
    subresources:
      status: {}
