resources: [../service]
nameSuffix: -plotgen
labels:
  - pairs: {app.kubernetes.io/component: plotgen, plotreel/runs: models}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: "2", memory: 6Gi}, limits: {memory: 6Gi}}
