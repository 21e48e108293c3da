apiVersion: v2
name: leaky
version: 1.0.0
