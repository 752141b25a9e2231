name: prod
cluster: eu
version: 1.4.2
