# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: churn
  id: churn-3a5ffa55
  kind: Depot
  message: With nothing to do, the operator keeps changing the StatefulSet. Each change
    replaces its pods.
  seed: 1
  severity: error
