check: rollback
experiment:
  aspect: rolled-back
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
        image: example.com/image-qkpdk:1.4.2
        service: {}
    verb: apply
  - objects:
    - apiVersion: flawed.example.com/v1
      kind: Depot
      metadata:
        name: north
      spec:
        backup:
          enabled: false
        image: example.com/image-qkpdk-does-not-exist:1.4.2
        service: {}
    verb: apply
  - objects:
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
id: rollback-8d872673
message: After a spec that cannot run, the good one is never applied, and a pod stays
  stuck.
project:
  args:
  - --bug=waits-for-rollout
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
