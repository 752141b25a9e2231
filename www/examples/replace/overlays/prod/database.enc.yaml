apiVersion: v1
kind: Secret
metadata:
    name: database
    annotations:
        kustomize.config.k8s.io/behavior: replace
        kustomize.config.k8s.io/needs-hash: "true"
stringData:
    DB_USER: ENC[AES256_GCM,data:ypxD,iv:/+gS9418KyL9ZOCAFI5cc/771gE2KhFALaVfSOvwRi4=,tag:apsdee5HkY9paDa6ARmdbA==,type:str]
    DB_PASSWORD: ENC[AES256_GCM,data:am6BZDmXeCD4vHiBSQ7lhbL2gj9lah0=,iv:iOOwHdL84IgpOyqR5O14bJrAy4ZXKIO4KTF0yHZ6OYc=,tag:fZ5EDiMduLetb7v9wEvj9A==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBHbmZudExNczdlS3FTUGRZ
            M0NKUmc1U1BwK0dKMDdkNHU1TVdmTmowbm4wCnlYWjN0SXZWNkFnSEZtYmJQRnZT
            RUZVN2NFMkoxdisrQW9UbnRrTlBaSEUKLS0tIHpIb3kraEY0NSs2ODRoeVRkSXZr
            ajNXc1pnUEM2WHZTSHBKRnhkV1lITnMK94DAR2tW2yipTS3ny8RUh0uvvkNkHiNS
            7nUE7UYZVhCGqlvRz0jcEEhWSt9Z6GQ3XnvSoLuPOen6EClkSVBTEw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T04:29:37Z"
    mac: ENC[AES256_GCM,data:/uUnojpP9S3VFnzLiTD6hMEJocy+rw3a3zNmtS2OeNPHP7c3ZpqDuqfvJKXqUzDiZG3mr0RgvCbp1/F24cLrtMqiERMHgEl97wNBLFOb1mM5FIOSJe0piaqx5TiwbqwV/0vlDUi+vKEv3KCUxhUXKbuu7y+mwvALq7hbBGyMXd8=,iv:pnhwWA26s8QFaUPQ6CbOGhtXCGW3sZroCS7qREbdkig=,tag:JGSdmkgjB0LWB9wW9E1Tgw==,type:str]
    version: 3.13.1
