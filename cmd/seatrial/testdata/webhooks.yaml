# Appended to examples/flawed/deploy/operator.yaml, which ends in the operator's container.
          ports: [{name: webhook, containerPort: 9443}]
          volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]
        - name: kube-rbac-proxy
          image: example.com/proxy:1.0
      volumes: [{name: cert, secret: {secretName: serving-cert}}]
---
apiVersion: v1
kind: Service
metadata: {name: webhooks, namespace: flawed-system}
spec:
  selector: {app: flawed}
  ports: [{port: 443, targetPort: webhook}]
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self-signed, namespace: flawed-system}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: flawed-system}
spec:
  secretName: serving-cert
  dnsNames: [webhooks.flawed-system.svc]
  issuerRef: {name: self-signed}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: flawed
  annotations: {cert-manager.io/inject-ca-from: flawed-system/serving}
webhooks:
  - name: depots.flawed.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: webhooks, namespace: flawed-system, path: /validate}
    rules:
      - {apiGroups: [flawed.example.com], apiVersions: [v1], resources: [depots], operations: [CREATE, UPDATE]}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: flawed, namespace: flawed-system}
