apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

# A component may be made of other components.
components:
  - ../metrics
  - ../tracing
