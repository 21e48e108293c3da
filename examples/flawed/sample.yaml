apiVersion: flawed.example.com/v1
kind: Depot
metadata:
  name: north
spec:
  service: {}
  backup: {enabled: false}
