apiVersion: v1
kind: Secret
metadata:
    name: registry
    annotations:
        overseal.dev/namespace-selector: team=web
type: kubernetes.io/dockerconfigjson
stringData:
    .dockerconfigjson: ENC[AES256_GCM,data:BXJf8HRRTugWZ8ssAZ/BsOFQX9O5nyYDIV/4ocjZOp5WbNgfAelBXMo11+97n30m4JZ9vwNj/RHm/+7zV5k8YEb9DOKciQeVcNfdUwfr36WXu3+6y+hsULw64w==,iv:hxf7Kx3KSoluA5alXy4Oy3W555q21jxZaCG6hJjHvpo=,tag:rC2bc2QMV0T67pBbq3za1w==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB2RGtjeEJZT2NXVjQwL2dQ
            eTh1NndqTXVWNzRxdmliYlRtd2hhcW1OcFhvCjlZS1VpZWRnZVlrcUp3eVI0UlQ5
            R2haZkx3SmY3YXpUOEwxSE14VTVBYVkKLS0tIHp3MW5GUlNQMnFRVXIrUFN0ZW9Q
            Mm5kL2RHMmRPMHlkdkFleGw3cHhtQ0kKAFE+1pIeX1PgW4IaiIb6RJynUJClE+R4
            vRejiGw4cCa/6/2wpNczw4MHuM8oV+X4jkMNr+MgOGNFZn65rPnRqQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T04:29:37Z"
    mac: ENC[AES256_GCM,data:/sB1SyfCYXLcfcQln0GQKaWOTvK7NgpogiI+/f7h0DyPoeY3gpMYfpKMCOjr0p4CGFev1f07ygx9UTtjL4iIxQ41xsR9cnxRw88f0QGdsvnjHrWVDfcxbLDYTLztnVmmet3mjOKFVkCFnMeNUMgrM0Cvi02/PaMmlyd3EoP4aUk=,iv:Yk/FjSLSKzbYwhg1wxKGJbX6mWsfhift7BEzaVGKpr8=,tag:89mdThNLt3nofHyEbQVGXQ==,type:str]
    version: 3.13.1
