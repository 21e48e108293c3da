# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: rbac
  id: rbac-57eb21de
  kind: Depot
  message: The operator's role does not let it watch poddisruptionbudgets.policy.
  seed: 1
  severity: error
