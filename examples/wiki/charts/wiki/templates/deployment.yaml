apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "wiki.name" . }}
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "wiki.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wiki.labels" . | nindent 8 }}
      annotations:
        checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}
    spec:
      containers:
      - name: wiki
        image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
        envFrom:
        - secretRef:
            name: {{ include "wiki.name" . }}
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
