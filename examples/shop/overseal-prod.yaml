apiVersion: overseal.dev/v1alpha1
kind: Overseal
metadata:
  name: prod
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  path: overlays/prod
  files:
    .sops.yaml: |
      creation_rules:
        # The recipient is the public half of ../demo-key.txt.
        - age: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
          encrypted_regex: ^(data|stringData)$
      stores:
        yaml:
          indent: 2
