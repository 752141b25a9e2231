# A real Secret also has the cluster's login, under `config`.
apiVersion: v1
kind: Secret
metadata:
  name: cluster-eu
  labels:
    argocd.argoproj.io/secret-type: cluster
    size: large
stringData:
  name: eu
  server: https://eu.example.com:6443
---
apiVersion: v1
kind: Secret
metadata:
  name: cluster-lab
  labels:
    argocd.argoproj.io/secret-type: cluster
    size: small
stringData:
  name: lab
  server: https://lab.example.com:6443
