version: 1
sample: {kind: Store, name: shop}
faults: [restart, stale]
steps:
  - verb: apply
  - verb: apply
    patch: {spec: {tier: gold}}
    expect:
      - object: {kind: Service, metadata: {labels: {tier: gold}}}
      - rule: size(children) == 1
  - verb: apply
    patch: {spec: {size: null}}
  - verb: apply
    objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: prices}}]
  - verb: delete
