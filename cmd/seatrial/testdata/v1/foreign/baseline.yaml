# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: foreign
  id: foreign-8544b2d4
  kind: Depot
  message: 'The operator wipes what others put on a child: annotations.'
  seed: 1
  severity: error
