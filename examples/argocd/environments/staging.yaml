name: staging
cluster: lab
version: 1.5.0
