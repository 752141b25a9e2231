apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  password: ENC[AES256_GCM,data:0vY+7I4keRHEilEikoobhp2AKCIBzWQ07yzK,iv:rNHQBrNcsvpDb2vTHEfIOxJLEUXIO42w3PKzG3OBrTQ=,tag:ORMz6Aoi2Qx7kpH8s/FNXw==,type:str]
sops:
  age:
    - enc: |
        -----BEGIN AGE ENCRYPTED FILE-----
        YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA5TG1iZ0lNa0lCWUl2Qm8v
        L0pBb29MQklWSGpJQVZmOGc1VTVnaWNQSDBRCjdGdWlQbnF5T1dNOUhBNXUzT01M
        U3VxYko0NTJqSjZHOTE3RHhHSDNlaVUKLS0tIHRGZWxPY3YvbzdRUnVjRndDVGpV
        cHdoaWN3VHhFUEpSVDFFZXlvOW5obDAKP+VaT1TgkLGul1kEmUVw0Wh68KQJv8E+
        7TwEOAfpY6HeKBulnHr71b6B9ZkNI879gF52cPzvbINzSBqDgL5TXA==
        -----END AGE ENCRYPTED FILE-----
      recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
  encrypted_regex: ^(data|stringData)$
  lastmodified: "2026-12-26T11:38:35Z"
  mac: ENC[AES256_GCM,data:5wVEdM2z85vYWEt6ZQ9jXune+Otqmim4QjE1ZDw22VL//LD8F8RrtSAJaIwfwXqEK39B0Z8xK9jyoSS9cyHnlpa/mxLmabsjUPtWbf3yETPcetv8ACFnmb1wxO3CmCrNAxrlCShkUoqogJY5owdp53lsXbvWhYwqOMB3dY0AgMI=,iv:gBt7ZHfvhnMj4aqePy3SVHySkdVOGoAZLsIo8sQW5AE=,tag:ofazJlVKYDHvyOjVXLmB+w==,type:str]
  version: 3.13.1
