check: foreign
experiment:
  about: Service
  aspect: marks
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
  - patches:
    - patch:
        metadata:
          annotations:
            example.com/foreign: kept
          finalizers:
          - example.com/foreign
          labels:
            example.com/foreign: kept
      target:
        apiVersion: v1
        kind: Service
        name: north
        namespace: default
    verb: tamper
  - means: decoy-statefulset
    verb: prod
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
id: foreign-8544b2d4
message: 'The operator wipes what others put on a child: annotations.'
project:
  args:
  - --bug=wiped-annotations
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
