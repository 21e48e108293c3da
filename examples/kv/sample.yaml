apiVersion: kv.example.org/v1
kind: KVStore
metadata: {name: shop}
spec: {replicas: 2}
