apiVersion: zookeeper.example.org/v1
kind: Ensemble
metadata:
  name: keeper
spec:
  replicas: 3
