# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: value
  fields:
  - spec.terminationGracePeriodSeconds
  id: value-87d1dd71
  kind: Depot
  message: An explicit 0 is taken for absent.
  seed: 1
  severity: error
