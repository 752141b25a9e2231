apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- deployment.yaml
- service.yaml
labels:
- pairs:
    app.kubernetes.io/part-of: shop
configMapGenerator:
- name: settings
  literals:
  - CURRENCY=EUR
  - LOG_LEVEL=info
# The overlays replace or extend this Secret with an encrypted one.
secretGenerator:
- name: payments
  literals:
  - PAYMENTS_ACCOUNT=shop
  - PAYMENTS_TOKEN=unset
