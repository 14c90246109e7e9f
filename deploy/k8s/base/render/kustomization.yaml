resources: [../service]
nameSuffix: -render
labels:
  - pairs: {app.kubernetes.io/component: render}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: "4", memory: 4Gi, ephemeral-storage: 20Gi}, limits: {memory: 4Gi}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-storage}}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-service-token}}}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 2}
      - {op: replace, path: /spec/maxReplicas, value: 16}
