# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: update
  fields:
  - spec.service.annotations
  id: update-9925f84e
  kind: Depot
  message: An edit never reaches metadata.annotations of the Service, though a create
    does.
  seed: 1
  severity: error
