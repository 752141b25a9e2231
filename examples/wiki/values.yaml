replicas: 2
image:
  tag: 2.5.1
