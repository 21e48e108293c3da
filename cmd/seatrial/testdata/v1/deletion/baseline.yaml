# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: deletion
  id: deletion-e95996b4
  kind: Depot
  message: 'The deletion never ends: the finalizer flawed.example.com/last-backup
    stays on the Depot.'
  seed: 1
  severity: error
