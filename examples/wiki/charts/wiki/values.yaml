replicas: 1
image:
  repository: registry.example.com/wiki
  # The default is the chart's appVersion.
  tag: ""
resources:
  requests:
    cpu: 100m
    memory: 128Mi
database:
  host: postgres
  user: wiki
  password: ""
