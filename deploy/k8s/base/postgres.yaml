apiVersion: v1
kind: ServiceAccount
metadata: {name: plotreel-postgres}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata: {name: plotreel-postgres}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: postgres}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: plotreel-postgres}
spec:
  serviceName: plotreel-postgres
  selector:
    matchLabels: {app.kubernetes.io/component: postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/component: postgres}
    spec:
      serviceAccountName: plotreel-postgres
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:17
          env:
            - {name: POSTGRES_USER, value: plotreel}
            - {name: PGDATA, value: /var/lib/postgresql/data/plotreel}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: plotreel-postgres, key: password}
          ports:
            - {name: postgres, containerPort: 5432}
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=plotreel]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
