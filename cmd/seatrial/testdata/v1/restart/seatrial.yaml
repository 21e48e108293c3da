version: 1
install: [../../../../../examples/flawed/deploy]
operator: ../../../../../examples/flawed
samples: [../../../../../examples/flawed/sample.yaml]
args: [--bug=rolls-on-change]
