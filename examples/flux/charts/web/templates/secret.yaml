apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  DATABASE_PASSWORD: {{ required "database.password is needed" .Values.database.password | quote }}
