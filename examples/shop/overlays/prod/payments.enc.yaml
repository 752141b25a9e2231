apiVersion: v1
kind: Secret
metadata:
  name: payments
  annotations:
    kustomize.config.k8s.io/behavior: merge
    kustomize.config.k8s.io/needs-hash: "true"
type: Opaque
data:
  PAYMENTS_TOKEN: ENC[AES256_GCM,data:5KcJHaS0WkOGM59+D9syVO1uaJsi+eQiXBXT0tSC3PE=,iv:rBs4lKV6+WGXnABBSRPsl8ndGGvJNMubwaL7VxoViq0=,tag:NTTBv8/pFlK2pGEl+QkHnQ==,type:str]
sops:
  age:
    - enc: |
        -----BEGIN AGE ENCRYPTED FILE-----
        YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBJanlQRWROVGlQaVg4eTNB
        R0JFVUd6MjVNR0NzYVAxRzNEdHlsR1k4S1JBCnpOMTBRZzdJSkFZTENhTzdHbGJN
        SnRYbStLejZza0tLMEpycTI2SjFpZEkKLS0tIEl3YS9EQjVVSnBPbVlYZ2FzeCtN
        OEdoQjd5ekttQnJNYUhtWmpoaVl4T00KgCmb/g9JDOJaDpzaM7k4tD8eL3aUTjbd
        tWAOlpfH+IAEV/QvmwEW9tjtbDCUE5eCW8fXuwINOEYOcinlUBXlZQ==
        -----END AGE ENCRYPTED FILE-----
      recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
  encrypted_regex: ^(data|stringData)$
  lastmodified: "2026-12-25T04:21:41Z"
  mac: ENC[AES256_GCM,data:Am1QCtlNP5/zvDzlxDeuoXsKIykDsO5ppllJq/Nh8UeQoPeFc99JO6hoJaYil99OlPXMcYM8owGckZFDsNpQESflHDkxkEkeW/Dz7AEYiEKSr40EX0LpSL3P5ZO/XJvUUbE500FgDh17+q/yfrmV3epCiCyFjxzrL2mkf8SA6VE=,iv:diwK9mXsPsyQ968N2Wo3To3k6/YLS5wj9a/EWmCU9U8=,tag:CCdTK32HZUKzzLJad68HUg==,type:str]
  version: 3.13.1
