namespace: prod

resources:
  - ../../base

# The generator decrypts database.enc.yaml, whose annotations say that it
# replaces the base's Secret. The Deployment follows the new hash suffix.
generators:
  - secrets.yaml
