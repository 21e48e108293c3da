check: update
experiment:
  field: spec.service.annotations
  root: spec.service.annotations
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
  - objects:
    - apiVersion: flawed.example.com/v1
      kind: Depot
      metadata:
        name: north
      spec:
        backup:
          enabled: false
        service:
          annotations:
            example.com/annotations-nbrgc: annotations-dtcfk
    verb: apply
id: update-9925f84e
message: An edit never reaches metadata.annotations of the Service, though a create
  does.
project:
  args:
  - --bug=stale-annotations
  focus:
  - spec.service.annotations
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
