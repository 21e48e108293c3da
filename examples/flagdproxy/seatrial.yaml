version: 1
install: [deploy]
operator: .
samples: [sample.yaml]
previous:
  install: [previous/deploy]
  operator: ./previous
