# One Application for each file in environments/.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: https://git.example.com/org/fleet.git
        revision: HEAD
        files:
          - path: environments/*.yaml
  template:
    metadata:
      name: "shop-{{ .name }}"
    spec:
      project: default
      destination:
        name: "{{ .cluster }}"
        namespace: shop
      source:
        repoURL: https://git.example.com/org/fleet.git
        targetRevision: HEAD
        path: "apps/shop/{{ .name }}"
        plugin:
          name: overseal
          parameters:
            - name: images
              array: ["registry.example.com/shop:{{ .version }}"]
