version: 1
install: [install.yaml]
# Without --keep-removed the operator is correct.
command: [python3, -B, main.py, --keep-removed]
samples: [sample.yaml]
