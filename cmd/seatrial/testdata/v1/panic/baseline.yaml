# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: panic
  fields:
  - spec.service
  id: panic-0f7aa2a3
  kind: Depot
  message: 'The operator crashes in main.(*reconciler).service: runtime error: invalid
    memory address or nil pointer dereference'
  seed: 1
  severity: error
