version: 1
install: [deploy]
operator: .
args: [--bug=ready-too-soon]
samples: [sample.yaml]
images:
  example.org/kv: ./kv.tar # go run ./examples/kv/image examples/kv/kv.tar
data:
  write: [/kv, set, $(KEY), $(VALUE)]
  read: [/kv, get, $(KEY)]
observers:
  - name: settings
    pods: {app: kv}
    command: [/kv, settings]
