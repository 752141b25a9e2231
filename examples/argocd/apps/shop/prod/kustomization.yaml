resources:
  - ../base
  - database.enc.yaml
replicas:
  - name: web
    count: 3
