replicas: 1
memory: 64Mi
