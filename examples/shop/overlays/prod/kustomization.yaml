apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
- ../../base
- database.enc.yaml
components:
- ../../components/cache
generators:
- secrets.yaml
patches:
- path: web.yaml
replicas:
- name: web
  count: 3
images:
- name: registry.example.com/shop/web
  newTag: 1.4.2
