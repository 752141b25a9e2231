# One release of the chart in each cluster that Argo CD knows.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: cache
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusters:
        selector:
          matchExpressions:
            - {key: size, operator: Exists}
  template:
    metadata:
      name: "cache-{{ .name }}"
    spec:
      project: default
      destination:
        server: "{{ .server }}"
        namespace: shop
      source:
        repoURL: https://git.example.com/org/fleet.git
        targetRevision: HEAD
        path: charts/cache
        helm:
          releaseName: cache
          valueFiles:
            - "values-{{ .metadata.labels.size }}.yaml"
