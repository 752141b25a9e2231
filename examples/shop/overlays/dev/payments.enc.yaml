apiVersion: v1
kind: Secret
metadata:
  name: payments
  annotations:
    kustomize.config.k8s.io/behavior: replace
    kustomize.config.k8s.io/needs-hash: "true"
type: Opaque
stringData:
  PAYMENTS_ACCOUNT: ENC[AES256_GCM,data:pBzZg3DwTw==,iv:891H0jdTU6+4ufsiyOj/Ya9AvfPq2r8/Rw1zmttnEYw=,tag:+UfTqO7Kj9dVpsTFdF9Ldw==,type:str]
  PAYMENTS_TOKEN: ENC[AES256_GCM,data:dfoIL4WkgX0YdL4nTQKvSlx7A2gtzlA=,iv:x0FkjZ5L9iBWDpahBuF+dpyLm3YSuiX6EJqmLPslIVc=,tag:M4SXTcJLQyDmvRExoT9uUg==,type:str]
sops:
  age:
    - enc: |
        -----BEGIN AGE ENCRYPTED FILE-----
        YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB0cHJZVHRYR2RnYU0zUFdM
        NksxbG5xSnZ1Zll6K3BYV1pLSFNrMjlac2lZCjRYRXRRR3UzR1ZCTmpQWWtvREFC
        UWxCWERGcGdCWEpmcnIvdm43V2ZaUzQKLS0tIG9RcjRZb3g0YXR1dEFvN3ozQ2x5
        SWtUVXJlbmFmbldXU2tDV0VsWTRMRXMKyUF/lbF02nb3TjfpYn3DQJ+VEeABnZ3U
        KMWEQbux5iy3xnnj79sEU0mAQM9j0RAEhRVjnUYCOWeprEcRtniU9Q==
        -----END AGE ENCRYPTED FILE-----
      recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
  encrypted_regex: ^(data|stringData)$
  lastmodified: "2026-12-25T04:21:41Z"
  mac: ENC[AES256_GCM,data:VDTL/SiiKiTBrSsWYoDXSD1c04Iz8Oaj5CeC4BRPvY30mZnGWmXwIvHxaZGu74RpO+7KEwVb6A8L2bzKVQA1DtTiRFFGslQEgye5cmvhCIrN9xTHVCLRsZ37792N0mP7mockoVhI52OFiQMI1bg94VWNhE9rn/VqdBaJ6SnYyxU=,iv:FUp/TfL9L9Tf/9XaMR+G3A95SXGgKRcDG7jESWckwyo=,tag:plHuqsXZVgHG8+k7RPuw1g==,type:str]
  version: 3.13.1
