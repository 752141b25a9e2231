# kustomize builds this tree without a word, and the API server then rejects
# both Secrets. Each warning below names the file, the line and the key.
resources:
  - database.enc.yaml
  - certificate.enc.yaml
