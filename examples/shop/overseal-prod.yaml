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
    overlays/prod/database.enc.yaml: |
      apiVersion: v1
      kind: Secret
      metadata:
        name: database
      type: kubernetes.io/basic-auth
      stringData:
        username: ENC[AES256_GCM,data:Tc3vIy4hFWWB8Q==,iv:k06Fzb/XKNFUpdSJId8IIXe3k498u28mHyLm/DJkMPc=,tag:eMqFwS+jzSF26c+L6mY7Dw==,type:str]
        password: ENC[AES256_GCM,data:pxhPQyhcXLC/Mxr6VzJ7p0XCvAwxfp3DKR9o,iv:sgDPpCdkfWTJvrODEf4vTMkyQAZw0MSE71SP3Af7MOw=,tag:90wp4/P+VfjOCgpm31XqUw==,type:str]
      sops:
        age:
          - enc: |
              -----BEGIN AGE ENCRYPTED FILE-----
              YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB3bGZiMjhVWFR3bVV5ZTlw
              NWlma0QrYnNlamE0L0pzMXJHdlhDV3lFdnhZCnhXUlBHTk5OdE1GREFPSXU3ckdB
              TVNyZW0zY3FidHVBSjBERzFhMmV4UzQKLS0tIElWRW9sN2l0bXNvU09MdFFIU0RG
              Y1pDTjdhNS94VUpONFdHb0lzSEdFVFEKUallf4gmHx5Z5SeCaB5n3nvzBsf4JATw
              JG/d9cF+gNEErTttYKKNKpRPXG774EDTA7PTOO9RwxDEN3GkN1osFA==
              -----END AGE ENCRYPTED FILE-----
            recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
        encrypted_regex: ^(data|stringData)$
        lastmodified: "2026-12-25T04:21:41Z"
        mac: ENC[AES256_GCM,data:QcB9d9YtcAqYix1Csp0wGo3DhaJAWohRUyqe6jlMbDpPJWRWvC+9NtHyYqh6hdHsizfmoESE1dY+yHB42H++pvQfMw8qDaARQQznkWfEYkoFwehdjYxJhWKF/l3DV9JtNTOwUBn3HP9erGqh/pDDsHgVYy+KHNgiOI64BkYNFfY=,iv:+h1/IpxadLtGPO8V6zy8B/tt91HSgl9QlqUHpzqe9yk=,tag:BYglQqUND5yYiBB9XHaLhA==,type:str]
        version: 3.13.1
    overlays/prod/payments.enc.yaml: |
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
