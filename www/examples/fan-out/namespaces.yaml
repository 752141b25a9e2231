apiVersion: v1
kind: Namespace
metadata:
  name: storefront
  labels:
    team: web
---
apiVersion: v1
kind: Namespace
metadata:
  name: checkout
  labels:
    team: web
---
apiVersion: v1
kind: Namespace
metadata:
  name: search
  labels:
    team: web
---
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  labels:
    team: finance
