apiVersion: flagdproxy.example.org/v1
kind: FlagSource
metadata:
  name: shop
spec:
  sources: [shop]
