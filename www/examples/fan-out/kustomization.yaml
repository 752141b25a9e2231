# The pull secret is encrypted once. Its annotation copies it into every
# namespace with the label team=web. Add a namespace, or change a label.
resources:
  - namespaces.yaml
  - registry.enc.yaml
