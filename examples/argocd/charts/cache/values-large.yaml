replicas: 2
memory: 1Gi
