apiVersion: v1
kind: Secret
metadata: {name: login}
---
apiVersion: example.com/v1
kind: Store
metadata: {name: shop}
spec: {size: 3}
