resources: [../service]
nameSuffix: -orchestrator
labels:
  - pairs: {app.kubernetes.io/component: orchestrator}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: "500m", memory: 1Gi, ephemeral-storage: 20Gi}, limits: {memory: 1Gi}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-storage}}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-database}}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-service-token}}}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 2}
      - {op: replace, path: /spec/maxReplicas, value: 4}
