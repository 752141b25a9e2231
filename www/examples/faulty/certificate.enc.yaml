apiVersion: v1
kind: Secret
metadata:
    name: certificate
type: kubernetes.io/tls
stringData:
    tls.crt: ENC[AES256_GCM,data:rwID3oU9D1ocziGuEA==,iv:L4cB56FmNp73nJV52SlSZ4GWCrGMgU95iWZXyCLhEI8=,tag:sIpP+Wooq9ydC5kJ3pHwog==,type:str]
    tls.pem: ENC[AES256_GCM,data:2cbgEJ9/Eaq7U6y4mRRjB6XulfqU3eGOGmI=,iv:pprJBefPQnMXPPh33mtmPMK5xwgWckc55TM4VkakpIM=,tag:958lA7GH34sS5ZkdJbe2BQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAxVndXY0RFczJ4RDFNUnY4
            QXZBMjcvVWVOKzJQeDVDOUFEb2hQMlcxM1FBCmw1T3ozd3pKMWZNQWxvcEJGallM
            dWF6a2JJSjVBaUs0dTVqVExaRDB0c1EKLS0tIENSMUJZaVF3dmYrV01mc0dJV1pB
            bXdDMWdlQ2dwSHZqRWFhVmFibGdRMHcKuOF2hMtBWhXYRs4/OSc0XiJiu9IJsCbF
            k6chJa0VXS45K8ddtTv4RLwsurji5rfs7E2vyQNQEPmfkHVrrJag6Q==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T04:29:37Z"
    mac: ENC[AES256_GCM,data:iF+PGUzEjhAsME41IZD5+pTursuomvwVhrk3WOihVkeQrTPy6C53rCmYXkSm4/RQdYpAuHF+ezNE+uN+uIOdgQCtciLytIIpH+cXKgjOYsxFz7Yi+9CeHhu97a8YugqAr3pXIE04VF5Qpyd6XwrwMAoR0Nc3uF9bKq9xoINQUwc=,iv:S/0sAk4+C2+G+srYb9xqXWBrAHC8QRUR4lUame9qkck=,tag:z1omTVOqz7WS96AlGOJvNQ==,type:str]
    version: 3.13.1
