namespace: plotreel
resources: [../../base]
configMapGenerator:
  - name: plotreel-settings
    behavior: merge
    literals: [PLOTREEL_DEVICE=cpu]
