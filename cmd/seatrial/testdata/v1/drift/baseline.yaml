# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: drift
  id: drift-a91f6647
  kind: Depot
  message: An edit by hand of spec.selector of the Service is never undone.
  seed: 1
  severity: error
