apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

secretGenerator:
  - name: tracing
    envs:
      - tracing.enc.env

patches:
  - path: token.yaml
