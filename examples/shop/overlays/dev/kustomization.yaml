apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-dev
resources:
- ../../base
configMapGenerator:
- name: settings
  behavior: merge
  literals:
  - LOG_LEVEL=debug
generators:
- secrets.yaml
