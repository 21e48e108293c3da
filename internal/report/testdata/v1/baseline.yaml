# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: update
  fields:
  - spec.tier
  id: update-1a2b3c4d
  kind: Store
  message: An edit never arrives.
  seed: 7
