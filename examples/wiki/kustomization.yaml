namespace: wiki
helmCharts:
- name: wiki
  releaseName: team
  valuesFile: values.yaml
  additionalValuesFiles:
  - secrets.enc.yaml
