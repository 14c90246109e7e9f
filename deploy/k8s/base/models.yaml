apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: plotreel-models}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: plotreel-models-pull}
spec:
  activeDeadlineSeconds: 3600
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      serviceAccountName: plotreel-batch
      enableServiceLinks: false
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: plotreel
          image: plotreel
          command: [plotreel]
          args: [models, pull]
          envFrom:
            - configMapRef: {name: plotreel-settings}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: models, mountPath: /models}
      volumes:
        - name: scratch
          emptyDir: {}
        - name: models
          persistentVolumeClaim: {claimName: plotreel-models}
