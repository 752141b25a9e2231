apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: settings
  behavior: merge
  literals:
  - CACHE_URL=redis://localhost:6379
patches:
- path: sidecar.yaml
