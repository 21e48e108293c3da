version: 1
install: [deploy]
operator: .
samples: [sample.yaml]
# bugs.go lists the others. With no bug, the operator is correct.
args: [--bug=stale-annotations]
previous:
  operator: .
  args: [--previous]
