apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: argocd-repo-server
          env:
            - name: ARGOCD_ASK_PASS_SOCK
              value: /var/run/ask-pass/socket
          volumeMounts:
            - name: overseal-ask-pass
              mountPath: /var/run/ask-pass
        - name: overseal
          image: overseal-argocd
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - name: XDG_CACHE_HOME
              value: /var/cache/overseal
            - name: ARGOCD_ASK_PASS_SOCK
              value: /var/run/ask-pass/socket
            - name: ARGOCD_TLS_DATA_PATH
              value: /app/config/tls
          envFrom:
            # SOPS_AGE_KEY, VAULT_* and AVP_*.
            - secretRef:
                name: overseal
                optional: true
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: var-files
              mountPath: /var/run/argocd
            - name: plugins
              mountPath: /home/argocd/cmp-server/plugins
            - name: overseal-plugin
              mountPath: /home/argocd/cmp-server/config/plugin.yaml
              subPath: plugin.yaml
            - name: ssh-known-hosts
              mountPath: /etc/ssh/ssh_known_hosts
              subPath: ssh_known_hosts
            # Where the ssh command that Argo CD lends looks for it.
            - name: ssh-known-hosts
              mountPath: /app/config/ssh
            - name: tls-certs
              mountPath: /app/config/tls
            - name: overseal-ask-pass
              mountPath: /var/run/ask-pass
            # Not the repo-server's own, which holds every other repository.
            - name: overseal-tmp
              mountPath: /tmp
            - name: overseal-cache
              mountPath: /var/cache/overseal
      volumes:
        - name: overseal-plugin
          configMap:
            name: overseal-plugin
        - name: overseal-ask-pass
          emptyDir: {}
        - name: overseal-tmp
          emptyDir: {}
        - name: overseal-cache
          emptyDir: {}
