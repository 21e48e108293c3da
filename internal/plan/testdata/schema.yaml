# The spec of a resource with one of each difficulty. Tests add embedded types.
type: object
properties:
  replicas: {type: integer, minimum: 1, default: 1}
  image: {type: string}
  region: {type: string, pattern: '^[a-z]{2}-[A-Z]+-\d{3}$', minLength: 12}
  code: {type: string, maxLength: 3}
  blockSize: {type: integer, format: int64, multipleOf: 512, minimum: 1024}
  ratio: {type: number, minimum: 0, maximum: 1, exclusiveMaximum: true}
  surge: {x-kubernetes-int-or-string: true}
  token: {type: string, format: byte}
  tier: {type: string, enum: [gold, silver, bronze], default: gold}
  audit: {type: boolean, default: true}
  cluster: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
  impossible: {type: integer, minimum: 5, maximum: 4}
  extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
  podLabels: {type: object, x-kubernetes-preserve-unknown-fields: true}
  nodeSelector: {type: object, additionalProperties: {type: string}}
  peers: {type: array, minItems: 2, x-kubernetes-list-type: set, items: {type: string}}
  storageType: {type: string, description: "It can be either Disk or Memory. Defaults to Disk."}
  memory: {type: object, properties: {pages: {type: integer}}}
  metricsEnabled: {type: boolean}
  metricsPort: {type: integer}
  backup:
    type: object
    properties:
      enabled: {type: boolean}
      schedule: {type: string}
      target:
        type: object
        x-kubernetes-validations: [{rule: has(self.bucket) != has(self.claim)}]
        properties: {bucket: {type: string}, claim: {type: string}, prefix: {type: string}}
  tls:
    type: object
    x-kubernetes-validations: [{rule: "!has(self.mode) || self.mode != 'mutual' || has(self.ca)"}]
    properties: {mode: {type: string, enum: [plain, mutual]}, ca: {type: string}}
  grace: {type: object, required: [seconds], properties: {seconds: {type: integer, format: int64}}}
  zones:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    items: {type: object, required: [name], properties: {name: {type: string}, servers: {type: integer}}}
  users:
    type: object
    additionalProperties: {type: object, properties: {quota: {type: integer}}}
