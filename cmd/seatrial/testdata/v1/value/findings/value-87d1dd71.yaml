check: value
experiment:
  aspect: zero
  field: spec.terminationGracePeriodSeconds
  probe:
    marked:
      apiVersion: flawed.example.com/v1
      kind: Depot
      metadata:
        name: north
      spec:
        backup:
          enabled: false
        service: {}
        terminationGracePeriodSeconds: 164
    path:
    - key: spec
    - key: terminationGracePeriodSeconds
  root: spec.terminationGracePeriodSeconds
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
        terminationGracePeriodSeconds: 0
    verb: apply
id: value-87d1dd71
message: An explicit 0 is taken for absent.
project:
  args:
  - --bug=zero-grace-dropped
  focus:
  - spec.terminationGracePeriodSeconds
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
