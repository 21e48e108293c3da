check: panic
experiment:
  field: spec.service
  root: spec.service
  steps:
  - objects:
    - apiVersion: flawed.example.com/v1
      kind: Depot
      metadata:
        name: north
      spec:
        backup:
          enabled: false
    verb: apply
id: panic-0f7aa2a3
message: 'The operator crashes in main.(*reconciler).service: runtime error: invalid
  memory address or nil pointer dereference'
project:
  args:
  - --bug=nil-service
  focus:
  - spec.service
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
