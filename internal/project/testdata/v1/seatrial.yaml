# Version 1 with every key. Users have files like it: never change this one.
version: 1
install: [install.yaml]
operator: bin/manager
deployment: shop-operator
container: manager
args: [--zap-devel]
env: {WATCH_NAMESPACE: default}
samples: [sample.yaml]
previous:
  install: [install.yaml]
  operator: bin/old
  deployment: shop-operator
  container: proxy
  args: [--old]
  env: {PORT: "8080"}
