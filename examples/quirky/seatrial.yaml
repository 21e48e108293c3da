version: 1
install: [deploy]
operator: .
samples: [sample.yaml]
