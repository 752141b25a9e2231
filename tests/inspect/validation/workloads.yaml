# Valid objects that use as many fields as they can, for the tests to change one at a time.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: default
  labels: { app.kubernetes.io/name: shop }
  annotations: { example.com/owner: checkout }
  finalizers: [example.com/drain]
  ownerReferences: [{ apiVersion: v1, kind: ConfigMap, name: shop, uid: a1, controller: true }]
spec:
  replicas: 2
  minReadySeconds: 5
  progressDeadlineSeconds: 300
  revisionHistoryLimit: 3
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 } }
  selector:
    matchLabels: { app: shop }
    matchExpressions: [{ key: tier, operator: In, values: [web] }]
  template:
    metadata:
      labels: { app: shop, tier: web }
      annotations: { example.com/scrape: "true" }
    spec:
      serviceAccountName: shop
      priorityClassName: urgent
      runtimeClassName: sandbox
      schedulerName: default-scheduler
      preemptionPolicy: Never
      restartPolicy: Always
      hostname: shop
      subdomain: shops
      hostNetwork: false
      hostPID: false
      hostUsers: true
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 40
      os: { name: linux }
      imagePullSecrets: [{ name: registry }]
      nodeSelector: { disk: fast }
      hostAliases: [{ ip: 10.1.0.9, hostnames: [db.internal] }]
      readinessGates: [{ conditionType: example.com/ready }]
      schedulingGates: [{ name: example.com/quota }]
      resourceClaims: [{ name: gpu, resourceClaimTemplateName: gpus }]
      dnsPolicy: None
      dnsConfig: { nameservers: [10.1.0.10], searches: [shop.svc], options: [{ name: ndots, value: "2" }] }
      tolerations:
        - { key: dedicated, operator: Equal, value: shop, effect: NoExecute, tolerationSeconds: 30 }
      topologySpreadConstraints:
        - maxSkew: 1
          minDomains: 2
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector: { matchLabels: { app: shop } }
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{ key: pool, operator: In, values: [general] }]
                matchFields: [{ key: metadata.name, operator: NotIn, values: [node-1] }]
          preferredDuringSchedulingIgnoredDuringExecution:
            - { weight: 10, preference: { matchExpressions: [{ key: cores, operator: Gt, values: ["4"] }] } }
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                namespaces: [default]
                labelSelector: { matchExpressions: [{ key: app, operator: Exists }] }
      securityContext:
        runAsUser: 1000
        fsGroup: 2000
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroups: [3000]
        sysctls: [{ name: net.ipv4.ip_local_port_range, value: 1024 65000 }]
        seccompProfile: { type: Localhost, localhostProfile: profiles/shop.json }
        appArmorProfile: { type: RuntimeDefault }
      initContainers:
        - name: proxy
          image: example.com/proxy:1
          restartPolicy: Always
          startupProbe: { grpc: { port: 9000 }, successThreshold: 1 }
      containers:
        - name: server
          image: example.com/shop:1
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: File
          args: [serve]
          ports: [{ name: http, containerPort: 8080, hostPort: 8081, hostIP: 10.1.0.2, protocol: TCP }]
          resizePolicy: [{ resourceName: cpu, restartPolicy: NotRequired }]
          env:
            - { name: MODE, value: live }
            - { name: POD, valueFrom: { fieldRef: { apiVersion: v1, fieldPath: metadata.name } } }
            - { name: CORES, valueFrom: { resourceFieldRef: { resource: limits.cpu, divisor: 1m } } }
            - { name: TOKEN, valueFrom: { secretKeyRef: { name: shop, key: token } } }
          envFrom: [{ prefix: SHOP_, configMapRef: { name: shop } }]
          resources:
            claims: [{ name: gpu }]
            requests: { cpu: 500m, memory: 1G, example.com/card: 1 }
            limits: { cpu: 1, memory: 1Gi, example.com/card: 1, hugepages-2Mi: 4Mi }
          livenessProbe:
            httpGet: { path: /live, port: http, scheme: HTTP, httpHeaders: [{ name: X-Probe, value: live }] }
            periodSeconds: 10
            terminationGracePeriodSeconds: 5
          readinessProbe: { tcpSocket: { port: 8080 }, successThreshold: 2 }
          lifecycle: { postStart: { exec: { command: [warm] } }, preStop: { sleep: { seconds: 5 } } }
          securityContext:
            runAsGroup: 1000
            privileged: false
            allowPrivilegeEscalation: false
            capabilities: { add: [NET_BIND_SERVICE], drop: [ALL] }
          volumeDevices: [{ name: data, devicePath: /dev/data }]
          volumeMounts:
            - { name: settings, mountPath: /etc/shop, subPath: live, readOnly: true, recursiveReadOnly: Enabled }
            - { name: cache, mountPath: /cache, mountPropagation: None }
      volumes:
        - { name: settings, configMap: { name: shop, defaultMode: 420, items: [{ key: mode, path: mode, mode: 256 }] } }
        - { name: cache, emptyDir: { medium: Memory, sizeLimit: 1Gi } }
        - { name: data, persistentVolumeClaim: { claimName: data } }
        - { name: login, secret: { secretName: shop } }
        - { name: logs, hostPath: { path: /var/log, type: Directory } }
        - { name: share, nfs: { server: nas.internal, path: /shop } }
        - { name: store, csi: { driver: store.example.com, nodePublishSecretRef: { name: shop } } }
        - name: facts
          downwardAPI:
            items:
              - { path: labels, fieldRef: { fieldPath: metadata.labels } }
              - { path: memory, resourceFieldRef: { containerName: server, resource: limits.memory, divisor: 1Mi } }
        - name: identity
          projected:
            sources:
              - serviceAccountToken: { path: token, expirationSeconds: 3600 }
              - secret: { name: shop, items: [{ key: token, path: login }] }
        - name: scratch
          ephemeral:
            volumeClaimTemplate:
              metadata: { labels: { use: scratch } }
              spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: db
  podManagementPolicy: Parallel
  revisionHistoryLimit: 2
  ordinals: { start: 1 }
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Retain, whenScaled: Delete }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1 } }
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers: [{ name: db, image: example.com/db:1, volumeMounts: [{ name: data, mountPath: /data }] }]
  volumeClaimTemplates:
    - metadata: { name: data, labels: { use: data } }
      spec: { accessModes: [ReadWriteOnce], storageClassName: fast, resources: { requests: { storage: 1Gi } } }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent }
spec:
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 0, maxSurge: 10% } }
  selector: { matchLabels: { app: agent } }
  template:
    metadata: { labels: { app: agent } }
    spec:
      hostNetwork: true
      containers: [{ name: agent, image: example.com/agent:1, ports: [{ containerPort: 9100, hostPort: 9100 }] }]
---
apiVersion: v1
kind: ReplicationController
metadata: { name: legacy }
spec:
  selector: { app: legacy }
  template:
    metadata: { labels: { app: legacy } }
    spec: { containers: [{ name: legacy, image: example.com/legacy:1 }] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: import }
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 60
  podReplacementPolicy: Failed
  managedBy: example.com/queue
  successPolicy: { rules: [{ succeededCount: 2 }] }
  podFailurePolicy:
    rules:
      - { action: FailIndex, onExitCodes: { containerName: import, operator: In, values: [3, 42] } }
      - { action: Ignore, onPodConditions: [{ type: DisruptionTarget, status: "True" }] }
  template:
    spec: { restartPolicy: Never, containers: [{ name: import, image: example.com/import:1 }] }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: report }
spec:
  schedule: "*/15 8-18 * jan-jun mon,fri"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  jobTemplate:
    metadata: { labels: { app: report } }
    spec:
      backoffLimit: 2
      template:
        spec: { restartPolicy: OnFailure, containers: [{ name: report, image: example.com/report:1 }] }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: shop }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: shop }
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 70 } } }
    - type: ContainerResource
      containerResource: { name: memory, container: server, target: { type: AverageValue, averageValue: 1Gi } }
    - { type: Pods, pods: { metric: { name: requests }, target: { type: AverageValue, averageValue: 100 } } }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 60
      selectPolicy: Min
      policies: [{ type: Pods, value: 1, periodSeconds: 60 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: shop }
spec: { minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: { matchLabels: { app: shop } } }
