# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: upgrade
  id: upgrade-46874f4a
  kind: Depot
  message: The Service north, made by the previous release, is no longer managed.
    It lacks the label app.kubernetes.io/managed-by=flawed.
  seed: 1
  severity: error
