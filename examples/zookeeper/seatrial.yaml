version: 1
install: [deploy]
operator: .
samples: [sample.yaml]
previous: # with no earlier release, an upgrade to itself must change nothing
  operator: .
