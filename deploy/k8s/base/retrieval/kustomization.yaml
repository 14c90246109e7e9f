resources: [../service]
nameSuffix: -retrieval
labels:
  - pairs: {app.kubernetes.io/component: retrieval, plotreel/runs: models}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: "2", memory: 6Gi}, limits: {memory: 6Gi}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-storage}}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-database}}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-qdrant}}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-service-token}}}
