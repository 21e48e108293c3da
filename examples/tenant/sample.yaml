apiVersion: tenant.example.org/v1
kind: Tenant
metadata:
  name: photos
spec:
  image: storage-server:1.0
  agent:
    image: storage-agent:1.0
  zones:
    - name: east
      servers: 2
      tolerations:
        - key: storage
          operator: Exists
          effect: NoExecute
