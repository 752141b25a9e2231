replicas: 1
image:
  repository: registry.example.com/shop/web
  tag: latest
port: 8080
host: ""
database:
  password: ""
