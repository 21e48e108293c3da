version: 1
install: [deploy]
operator: .
samples: [sample.yaml]
services:
  - hosts: [dns.example.com]
    command: [python3, fake_dns.py]
observers:
  - name: records
    command: [sh, -c, 'cat "$TMPDIR/records.json"']
invariants:
  - name: every peer is listed
    rule: children.all(c, self.spec.peers.all(p, p in c.data.peers.split(',')))
  - name: the listed name is published
    rule: children.all(c, observed.records.exists(r, r.name == c.data.name))
scenarios: [scenarios]
