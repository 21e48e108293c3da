check: ready
experiment:
  aspect: old-generation
  field: spec.image
  root: spec.image
  steps:
  - objects:
    - apiVersion: flawed.example.com/v1
      kind: Depot
      metadata:
        name: north
      spec:
        backup:
          enabled: false
        service: {}
    verb: apply
  - means: restart
    verb: prod
  - hold:
      kind: StatefulSet
      what: controller
    objects:
    - apiVersion: flawed.example.com/v1
      kind: Depot
      metadata:
        name: north
      spec:
        backup:
          enabled: false
        image: example.com/image-qkpdk:1.4.2
        service: {}
    verb: apply
  - hold:
      kind: StatefulSet
      what: controller
    means: restart
    verb: prod
id: ready-7196cc79
message: The status claims readiness for a new spec from the counts of the StatefulSet's
  previous generation. In an ordinary rollout it waits.
project:
  args:
  - --bug=stale-servers
  install:
  - ../../../../../../examples/flawed/deploy
  operator: ../../../../../../examples/flawed
  samples:
  - ../../../../../../examples/flawed/sample.yaml
  version: 1
sample:
  apiVersion: flawed.example.com/v1
  kind: Depot
  name: north
version: 1
