namespace: staging

resources:
  - ../../base

components:
  - ../../components/observability

replicas:
  - name: api
    count: 2
