check: drift
experiment:
  about: Service
  aspect: edited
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
        spec:
          ports:
          - port: 7000
            targetPort: edited-by-hand
      target:
        apiVersion: v1
        kind: Service
        name: north
        namespace: default
    verb: tamper
  - patches:
    - patch:
        spec:
          selector:
            flawed.example.com/depot: edited-by-hand
      target:
        apiVersion: v1
        kind: Service
        name: north
        namespace: default
    verb: tamper
id: drift-a91f6647
message: An edit by hand of spec.selector of the Service is never undone.
project:
  args:
  - --bug=selector-drift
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
