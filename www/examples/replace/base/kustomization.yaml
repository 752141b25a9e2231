resources:
  - deployment.yaml

# A stand-in, so that the base renders by itself.
secretGenerator:
  - name: database
    envs:
      - database.enc.env
