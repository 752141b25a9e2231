# Valid objects that use as many fields as they can, for the tests to change one at a time.
apiVersion: v1
kind: Service
metadata: { name: shop }
spec:
  type: LoadBalancer
  selector: { app: shop }
  externalIPs: [192.0.2.7]
  externalTrafficPolicy: Local
  internalTrafficPolicy: Cluster
  loadBalancerClass: example.com/edge
  loadBalancerSourceRanges: [192.0.2.0/24]
  allocateLoadBalancerNodePorts: false
  trafficDistribution: PreferClose
  ipFamilyPolicy: SingleStack
  sessionAffinity: ClientIP
  sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } }
  ports:
    - { name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: http }
    - { name: admin, port: 81, targetPort: 8081 }
---
apiVersion: v1
kind: Service
metadata: { name: db }
spec: { type: ExternalName, externalName: db.example.com }
---
apiVersion: v1
kind: Endpoints
metadata: { name: nas }
subsets:
  - addresses: [{ ip: 10.1.0.20, hostname: nas }]
    ports: [{ name: nfs, port: 2049, protocol: TCP }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: nas }
addressType: IPv4
endpoints: [{ addresses: [10.1.0.20], hostname: nas }]
ports: [{ name: nfs, port: 2049, protocol: TCP }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: shop }
spec:
  ingressClassName: edge
  defaultBackend: { resource: { apiGroup: example.com, kind: Bucket, name: pages } }
  tls: [{ hosts: ["*.example.com"], secretName: shop-tls }]
  rules:
    - host: shop.example.com
      http:
        paths: [{ path: /basket, pathType: Prefix, backend: { service: { name: shop, port: { number: 80 } } } }]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: edge }
spec:
  controller: example.com/edge
  parameters: { apiGroup: example.com, kind: Edge, name: public, scope: Namespace, namespace: default }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: shop }
spec:
  podSelector: { matchLabels: { app: shop } }
  policyTypes: [Ingress, Egress]
  ingress: [{ from: [{ namespaceSelector: {} }], ports: [{ protocol: TCP, port: 8000, endPort: 8100 }] }]
  egress: [{ to: [{ ipBlock: { cidr: 10.0.0.0/8, except: [10.9.0.0/16] } }] }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: shop }
immutable: true
data: { mode: live }
binaryData: { icon: AAEC }
---
apiVersion: v1
kind: Secret
metadata: { name: registry }
type: kubernetes.io/dockerconfigjson
data: { note: bWFkZS11cA== }
stringData: { .dockerconfigjson: '{"auths": {}}' }
---
apiVersion: v1
kind: Namespace
metadata: { name: shop }
spec: { finalizers: [kubernetes] }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: shop }
imagePullSecrets: [{ name: registry }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: "shop:reader" }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get] }
  - { nonResourceURLs: [/metrics], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view }
subjects:
  - { kind: ServiceAccount, name: shop, namespace: default }
  - { kind: Group, apiGroup: rbac.authorization.k8s.io, name: checkout }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: data }
spec:
  capacity: { storage: 1Gi }
  accessModes: [ReadWriteOnce]
  volumeMode: Filesystem
  persistentVolumeReclaimPolicy: Retain
  csi: { driver: store.example.com, volumeHandle: v1, nodeStageSecretRef: { name: store, namespace: default } }
  nodeAffinity:
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key: zone, operator: In, values: [north] }] }] }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec:
  accessModes: [ReadWriteOncePod]
  resources: { requests: { storage: 1Gi } }
  dataSourceRef: { apiGroup: example.com, kind: Backup, name: nightly }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: fast }
provisioner: store.example.com
parameters: { tier: ssd }
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{ matchLabelExpressions: [{ key: zone, values: [north] }] }]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: store.example.com }
spec:
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent]
  tokenRequests: [{ audience: store, expirationSeconds: 3600 }]
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: shop }
spec:
  hard: { pods: 10, requests.cpu: 4 }
  scopes: [NotTerminating]
  scopeSelector: { matchExpressions: [{ scopeName: PriorityClass, operator: In, values: [urgent] }] }
---
apiVersion: v1
kind: LimitRange
metadata: { name: shop }
spec:
  limits:
    - type: Container
      min: { cpu: 100m }
      defaultRequest: { cpu: 200m }
      default: { cpu: 500m }
      max: { cpu: 2 }
      maxLimitRequestRatio: { cpu: 4 }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: urgent }
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: sandbox }
handler: sandbox
overhead: { podFixed: { memory: 64Mi } }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: shop }
webhooks:
  - name: defaults.shop.example.com
    sideEffects: None
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    admissionReviewVersions: [v1]
    clientConfig: { service: { name: shop, namespace: default, path: /defaults, port: 443 } }
    rules: [{ operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [carts], scope: "*" }]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: { name: v1.metrics.example.com }
spec:
  group: metrics.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 10
  service: { name: shop, namespace: default, port: 443 }
---
apiVersion: example.com/v1
kind: Queue
metadata: { name: orders, labels: { app: shop } }
spec:
  mode: Durable
  size: 50%
  retention: 90m
  since: "2025-01-31T12:00:00Z"
  workers: { least: 1, most: 4 }
  topics: [paid, shipped]
  routes: [{ name: paid, port: 5672 }, { name: paid, port: 5671, tls: true }]
  tags: { team: checkout }
  extra: { anything: [goes] }
