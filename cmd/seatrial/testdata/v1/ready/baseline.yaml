# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: ready
  fields:
  - spec.image
  id: ready-7196cc79
  kind: Depot
  message: The status claims readiness for a new spec from the counts of the StatefulSet's
    previous generation. In an ordinary rollout it waits.
  seed: 1
  severity: error
