apiVersion: v1
kind: ServiceAccount
metadata: {name: plotreel-batch}
automountServiceAccountToken: false
---
# It never runs. `--cluster` makes Jobs from its template.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: plotreel-batch
  labels: {plotreel/runs: models}
spec:
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 1
      # One limit for the whole Job would let a few unlucky shards fail all the others.
      backoffLimitPerIndex: 4
      podFailurePolicy:
        rules:
          - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
      # Without it, a Job whose pods are refused would run for ever.
      activeDeadlineSeconds: 172800
      ttlSecondsAfterFinished: 86400
      template:
        metadata:
          labels: {app.kubernetes.io/component: batch}
        spec:
          serviceAccountName: plotreel-batch
          enableServiceLinks: false
          restartPolicy: Never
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
              terminationMessagePolicy: FallbackToLogsOnError
              envFrom:
                - configMapRef: {name: plotreel-settings}
                - secretRef: {name: plotreel-storage}
                - secretRef: {name: plotreel-database}
                - secretRef: {name: plotreel-qdrant}
              env:
                - name: PLOTREEL_THREADS
                  valueFrom:
                    resourceFieldRef: {resource: requests.cpu}
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {memory: 16Gi}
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
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: plotreel-submitter}
automountServiceAccountToken: false
---
# All that `--cluster` needs. Bind it to people, or use the account above.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: plotreel-submitter}
rules:
  - {apiGroups: [batch], resources: [cronjobs], resourceNames: [plotreel-batch], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get]}
  - {apiGroups: [""], resources: [pods, events], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plotreel-submitter}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plotreel-submitter}
subjects:
  - {kind: ServiceAccount, name: plotreel-submitter}
