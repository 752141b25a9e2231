apiVersion: viaduct.ai/v1
kind: ksops
metadata:
  name: prod-secrets
files:
- payments.enc.yaml
