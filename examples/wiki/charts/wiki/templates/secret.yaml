{{- $password := required "database.password is needed" .Values.database.password -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "wiki.name" . }}
  namespace: {{ .Release.Namespace }}
stringData:
  DATABASE_URL: {{ printf "postgres://%s:%s@%s/wiki" .Values.database.user $password .Values.database.host | quote }}
