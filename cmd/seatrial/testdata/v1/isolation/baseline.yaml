# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: isolation
  id: isolation-701e43c6
  kind: Depot
  message: What is done to one resource changes a Service that another needs.
  seed: 1
  severity: error
