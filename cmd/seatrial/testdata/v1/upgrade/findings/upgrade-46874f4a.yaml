check: upgrade
experiment:
  aspect: managed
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
  - verb: upgrade
id: upgrade-46874f4a
message: The Service north, made by the previous release, is no longer managed. It
  lacks the label app.kubernetes.io/managed-by=flawed.
project:
  args:
  - --bug=stranded-service
  install:
  - ../../../../../../examples/flawed/deploy
  operator: ../../../../../../examples/flawed
  previous:
    args:
    - --previous
    operator: ../../../../../../examples/flawed
  samples:
  - ../../../../../../examples/flawed/sample.yaml
  version: 1
sample:
  apiVersion: flawed.example.com/v1
  kind: Depot
  name: north
version: 1
