check: isolation
experiment:
  aspect: neighbour
  steps:
  - namespace: elsewhere
    objects:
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
  - target:
      apiVersion: flawed.example.com/v1
      kind: Depot
      name: north
    verb: delete
id: isolation-701e43c6
message: What is done to one resource changes a Service that another needs.
project:
  args:
  - --bug=retires-namesakes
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
