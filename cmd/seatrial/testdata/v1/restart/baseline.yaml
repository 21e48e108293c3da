# Known findings, which fail no run. seatrial's --update-baseline rewrites this file.
version: 1
findings:
- check: restart
  id: restart-a067b3d5
  kind: Depot
  message: After a crash or a failed write, spec.template.metadata.annotations of
    the StatefulSet never ends as it does undisturbed.
  seed: 1
  severity: error
