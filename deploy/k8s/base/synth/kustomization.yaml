resources: [../service]
nameSuffix: -synth
labels:
  - pairs: {app.kubernetes.io/component: synth, plotreel/runs: models}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: "2", memory: 4Gi}, limits: {memory: 4Gi}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-storage}}}
