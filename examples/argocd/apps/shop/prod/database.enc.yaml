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
