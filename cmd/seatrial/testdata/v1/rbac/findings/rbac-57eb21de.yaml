check: rbac
experiment:
  about: poddisruptionbudgets.policy
  aspect: forbidden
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
  - means: restart
    verb: prod
  verbs:
  - list
  - watch
id: rbac-57eb21de
lent:
- poddisruptionbudgets.policy
message: The operator's role does not let it watch poddisruptionbudgets.policy.
project:
  args:
  - --bug=unlisted-kind
  focus:
  - spec.welcome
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
