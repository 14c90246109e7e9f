namespace: plotreel
resources: [../../base]
patches:
  - target: {kind: Deployment, labelSelector: plotreel/runs=models}
    patch: |
      - {op: add, path: /spec/template/spec/nodeSelector, value: {nvidia.com/gpu.present: "true"}}
      - {op: add, path: /spec/template/spec/tolerations, value: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1gpu, value: 1}
      # With "auto", a pod that could not use its GPU would run on the CPU.
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: PLOTREEL_DEVICE, value: cuda}}
      # A rollout must not wait for a spare GPU.
      - {op: add, path: /spec/strategy, value: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}}
  - target: {kind: CronJob, labelSelector: plotreel/runs=models}
    patch: |
      - {op: add, path: /spec/jobTemplate/spec/template/spec/nodeSelector, value: {nvidia.com/gpu.present: "true"}}
      - op: add
        path: /spec/jobTemplate/spec/template/spec/tolerations
        value: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/resources/limits/nvidia.com~1gpu, value: 1}
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/env/-, value: {name: PLOTREEL_DEVICE, value: cuda}}
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/component=plotgen}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: PYTHONPATH, value: /opt/writer-cuda}}
  # A pod that keeps a GPU busy uses about one of its two cores.
  - target: {kind: HorizontalPodAutoscaler, labelSelector: plotreel/runs=models}
    patch: |
      - {op: replace, path: /spec/metrics/0/resource/target/averageUtilization, value: 35}
