check: churn
experiment:
  aspect: at-rest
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
  - means: decoy-statefulset
    verb: prod
  - means: decoy-statefulset
    verb: prod
  - means: restart
    verb: prod
  - means: restart
    verb: prod
  - means: restart
    verb: prod
id: churn-3a5ffa55
message: With nothing to do, the operator keeps changing the StatefulSet. Each change
  replaces its pods.
project:
  args:
  - --bug=clock-in-template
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
