version: 1
faults: [restart, stale]
steps:
  - verb: apply
  - verb: apply
    patch: {spec: {peers: [west]}}
    expect:
      - object: {kind: ConfigMap, data: {peers: west}}
      - rule: observed.records.all(r, r.targets == ['west'])
