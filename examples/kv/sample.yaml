apiVersion: kv.example.org/v1
kind: Store
metadata: {name: shop}
spec: {replicas: 2}
