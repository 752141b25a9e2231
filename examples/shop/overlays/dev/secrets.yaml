apiVersion: viaduct.ai/v1
kind: ksops
metadata:
  name: dev-secrets
files:
- payments.enc.yaml
