apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: overseal
          image: overseal-argocd
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - name: XDG_CACHE_HOME
              value: /var/cache/overseal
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
            # Not the repo-server's own, which holds every other repository.
            - name: overseal-tmp
              mountPath: /tmp
            - name: overseal-cache
              mountPath: /var/cache/overseal
      volumes:
        - name: overseal-plugin
          configMap:
            name: overseal-plugin
        - name: overseal-tmp
          emptyDir: {}
        - name: overseal-cache
          emptyDir: {}
