apiVersion: v1
kind: ServiceAccount
metadata: {name: plotreel-qdrant}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata: {name: plotreel-qdrant}
spec:
  selector: {app.kubernetes.io/component: qdrant}
  ports:
    - {name: http, port: 6333}
---
apiVersion: v1
kind: Service
metadata: {name: plotreel-qdrant-peers}
spec:
  clusterIP: None
  # Peers must find each other in order to become ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: qdrant}
  ports:
    - {name: peers, port: 6335}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: plotreel-qdrant}
spec:
  serviceName: plotreel-qdrant-peers
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/component: qdrant}
  template:
    metadata:
      labels: {app.kubernetes.io/component: qdrant}
    spec:
      serviceAccountName: plotreel-qdrant
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: qdrant}
      containers:
        - name: qdrant
          # Within one minor version of qdrant-client. deploy.sh checks that an upgrade skips none.
          image: qdrant/qdrant:v1.20.2-unprivileged
          command: [bash, -c]
          args:
            - |
              ulimit -n "$(ulimit -Hn)"
              own=http://$HOSTNAME.plotreel-qdrant-peers:6335
              first=http://plotreel-qdrant-0.plotreel-qdrant-peers:6335
              if [ $own = $first ]; then exec ./qdrant --uri $own; fi
              exec ./qdrant --uri $own --bootstrap $first
          env:
            - {name: QDRANT__CLUSTER__ENABLED, value: "true"}
            - {name: QDRANT__TELEMETRY_DISABLED, value: "true"}
            - {name: QDRANT__STORAGE__COLLECTION__REPLICATION_FACTOR, value: "2"}
            - {name: QDRANT__STORAGE__SNAPSHOTS_PATH, value: /qdrant/storage/snapshots}
            - name: QDRANT__SERVICE__API_KEY
              valueFrom:
                secretKeyRef: {name: plotreel-qdrant, key: PLOTREEL_QDRANT_API_KEY}
          ports:
            - {name: http, containerPort: 6333}
            - {name: peers, containerPort: 6335}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /qdrant/storage}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: plotreel-qdrant}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: qdrant}
