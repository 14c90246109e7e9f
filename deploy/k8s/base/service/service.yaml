apiVersion: v1
kind: ServiceAccount
metadata: {name: plotreel}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata: {name: plotreel}
spec:
  # Headless, so that callers spread their calls over the pods. A cluster IP would pin each caller to one.
  clusterIP: None
  ports:
    - {name: main, port: 50050}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plotreel}
spec:
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      serviceAccountName: plotreel
      # Kubernetes would add variables named PLOTREEL_*, which are settings.
      enableServiceLinks: false
      # The pause below, PLOTREEL_DRAIN_SECONDS, and a little more.
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: plotreel
          image: plotreel
          command: [plotreel]
          args: [serve, $(SERVICE), --listen=0.0.0.0:50050, --probes=0.0.0.0:8081, --metrics=0.0.0.0:9090, --preload]
          envFrom:
            - configMapRef: {name: plotreel-settings}
          env:
            - name: SERVICE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}
            - name: PLOTREEL_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
            - {name: HF_HUB_OFFLINE, value: "1"}
            - {name: PLOTREEL_TOKENS, value: /etc/plotreel/tokens/tokens.json}
            - {name: PLOTREEL_TLS_CERT, value: /etc/plotreel/tls/tls.crt}
            - {name: PLOTREEL_TLS_KEY, value: /etc/plotreel/tls/tls.key}
            - {name: PLOTREEL_TLS_CA, value: /etc/plotreel/tls/ca.crt}
            - {name: PLOTREEL_TLS_NAME, value: plotreel}
          ports:
            - {name: main, containerPort: 50050}
            - {name: probes, containerPort: 8081}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            grpc: {port: 8081, service: liveness}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 8081, service: liveness}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 8081}
            periodSeconds: 5
            timeoutSeconds: 10
          lifecycle:
            # Time for its address to leave the DNS.
            preStop:
              sleep: {seconds: 10}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tls, mountPath: /etc/plotreel/tls, readOnly: true}
            - {name: tokens, mountPath: /etc/plotreel/tokens, readOnly: true}
      volumes:
        - name: scratch
          emptyDir: {}
        - name: models
          persistentVolumeClaim: {claimName: plotreel-models}
        - name: tls
          secret: {secretName: plotreel-tls}
        - name: tokens
          secret: {secretName: plotreel-tokens}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: plotreel}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: plotreel}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: plotreel}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {}
