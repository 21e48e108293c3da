check: deletion
experiment:
  aspect: half-created
  steps:
  - fault:
      mishap: stop
      name: north
      nth: 1
      resource: secrets
      verb: create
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
  - target:
      apiVersion: flawed.example.com/v1
      kind: Depot
      name: north
    verb: delete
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
id: deletion-e95996b4
message: 'The deletion never ends: the finalizer flawed.example.com/last-backup stays
  on the Depot.'
project:
  args:
  - --bug=finalizer-needs-servers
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
