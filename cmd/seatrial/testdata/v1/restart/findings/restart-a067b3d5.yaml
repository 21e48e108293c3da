check: restart
experiment:
  aspect: disturbed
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
  - fault:
      mishap: kill
      name: north
      nth: 1
      resource: configmaps
      verb: patch
    objects:
    - apiVersion: flawed.example.com/v1
      kind: Depot
      metadata:
        name: north
      spec:
        backup:
          enabled: false
        compress: false
        service: {}
    verb: apply
id: restart-a067b3d5
message: After a crash or a failed write, spec.template.metadata.annotations of the
  StatefulSet never ends as it does undisturbed.
project:
  args:
  - --bug=rolls-on-change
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
