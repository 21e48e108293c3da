# Version 1 with every key. Users have files like it: never change this one.
version: 1
id: value-1a2b3c4d
check: value
message: An explicit 0 is taken for absent.
project:
  version: 1
  install: [../deploy]
  operator: ../manager
  samples: [../sample.yaml]
  args: [--zap-devel]
  previous: {operator: ../old}
sample: {apiVersion: example.com/v1, kind: Store, namespace: default, name: shop}
experiment:
  field: spec.zones[].size
  root: spec.zones
  reference: true
  aspect: zero
  probe:
    path: [{key: spec}, {key: zones}, {index: 1, isIndex: true}, {key: size}]
    marked: {apiVersion: example.com/v1, kind: Store, metadata: {name: shop}, spec: {zones: [{}, {size: 9007199254740993}]}}
  steps:
    - verb: apply
      objects: [{apiVersion: example.com/v1, kind: Store, metadata: {name: shop}, spec: {zones: [{}, {size: 0}]}}]
      hold: {what: controller, kind: DaemonSet}
    - verb: upgrade
    - verb: tamper
      patches: [{target: {apiVersion: v1, kind: Service, name: web}, patch: {metadata: {labels: {tier: null}}}}]
    - {verb: prod, means: restart}
    - {verb: delete, target: {apiVersion: example.com/v1, kind: Store, name: shop}}
