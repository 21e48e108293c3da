apiVersion: quirky.example.com/v1
kind: Kiosk
metadata:
  name: corner
spec:
  size: 2
