# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: rollback
  id: rollback-8d872673
  kind: Depot
  message: After a spec that cannot run, the good one is never applied, and a pod
    stays stuck.
  seed: 1
  severity: error
