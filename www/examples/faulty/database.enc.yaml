apiVersion: v1
kind: Secret
metadata:
    name: database
stringData:
    host: ENC[AES256_GCM,data:XNeNn/AGCX/ivfPf6y0=,iv:qBbMtfbaxUwHwHXal94fYcXNHxpecwZ0MbVOyviZcno=,tag:Se8lfzVOMbxs8ohbicULng==,type:str]
    port: ENC[AES256_GCM,data:ub36pQ==,iv:a3vdnYVcOVE3rAmIaMhkYA/R0lfG+EM4TuGvnaRV+fU=,tag:LWS2RIuD0xk/0OPMBGf0VA==,type:int]
data:
    password: ENC[AES256_GCM,data:GDCUdEr/T/higps=,iv:+jqH9vQOyLVyoaiC6mrWTFxl5uj+ywRFFUkMIC4mHz0=,tag:wihBIQWO8++/CSpyU66j1Q==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBMNlUyUVpSajFuZnUrVWp2
            S3BhbVpoM2c4R09jR0VLL2ZPcXFnVEl5T1RnCkVFWldrLzVPdVNXZDNISElDa2pG
            dTlSWFYvWG1aNlQxTTFwVXdCZEtnTkkKLS0tIFVpS090SHRyVk14WmdYaERVTmxI
            b2s5dTRlN0hSMEloWjNTU3JsNFRla28KuJ4SpcsaOTFmUhxyskVElgdHO5J36REE
            gfSBs+lwEsiE7L5XvJ3tgHnk1dNmxa8rJKKbzGpLN4OUrvnN2M2R/Q==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T04:29:37Z"
    mac: ENC[AES256_GCM,data:891uG2nmbkOzxq8Y8GTTIyswx2wpAfIozb2+FvmH0VUksWjutpk6p/TBZ279XRBk2qjif+AiBL8Sc46xIlD7EEjlDiPRlluLF7bSzjU+FPJ3lxZTRHXQFMlfeoEpRaowYEtIAsllSKjjoJ8or1awv7hqbsDMXE5VFAgGkADkChc=,iv:+4PrxFKdgKJE6xU2TkdhrmfvgP1gxXylOrqLwDeOQ4g=,tag:Z1CqKCS4dAiTeZ9cQDwGPQ==,type:str]
    version: 3.13.1
