database:
  password: ENC[AES256_GCM,data:s/J1Kg/OWfXtjzvfhlzbOj4hYdr7tWGdNREu,iv:+1mUGEkuw65Xmh7TW11WRzUa3jBMKLIE3nuX4Mi6hf4=,tag:ZMTR0ndOgxVkGCjWv9oM3w==,type:str]
sops:
  age:
    - enc: |
        -----BEGIN AGE ENCRYPTED FILE-----
        YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAwNnVuVURaT3V3ZTJIWG9w
        UmxlNnNHSVdpd3hVL280THNqaUdJZ0xMN1hNCmpQSnN2dDhQWFMyUkx2cWF4YXlv
        TXh0Rm90TjVsRmxyZU1HMWMvRU96YzgKLS0tIG9mTUIveWtyRzNkZjBDWHBrT1Nr
        cWI0T3RkWWZkaDlDRUpTM3E0TWdkNHMKk+22RxGbhzYEE1RpJXoBK1gP5sWS+vCe
        OvRdswtNLx0FhnUp+TAoXQalcpc0ISOB3qBsa+DebSPDVc8XlZ/n8g==
        -----END AGE ENCRYPTED FILE-----
      recipient: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
  lastmodified: "2026-12-26T11:30:47Z"
  mac: ENC[AES256_GCM,data:Ccp9vica/0hIjgAmlIJQZ1TiMMp+UTNdmAISfHh7YIYeA5AvqlNTSzo106d8NmR6V0TyCyWmoKM+zkbCcuWFmnZHDJztRlD8uuxbG0Z6ayKfLIvSx4gKVIJyLdxHtXrvOTyRKVC4rHQufcC0QoJeFLYxduIQkK9ByVcHQJ29PuI=,iv:SoVI/9fte+zBjRGZVXQqN78zy1Op9cu+Ljq4ifYOM58=,tag:XhjJWrY0j0n0KnpZq60UwQ==,type:str]
  unencrypted_suffix: _unencrypted
  version: 3.13.1
