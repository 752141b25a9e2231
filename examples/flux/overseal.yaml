# This file marks the repository's top, since the example is no git checkout of its own.
version: 1
clusters:
  - path: clusters/prod
    kubeVersion: 1.34.0
