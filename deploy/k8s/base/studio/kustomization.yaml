resources: [../service]
nameSuffix: -studio
labels:
  - pairs: {app.kubernetes.io/component: studio}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 512Mi}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: plotreel-service-token}}}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: PLOTREEL_SERVER, value: "dns:///plotreel-orchestrator:50050"}
      # It speaks HTTPS, and has no gRPC or metrics of its own.
      - {op: replace, path: /spec/template/spec/containers/0/args, value: [studio, "--listen=0.0.0.0:50050", --no-browser]}
      - {op: replace, path: /spec/template/spec/containers/0/ports, value: [{name: main, containerPort: 50050}]}
      - {op: remove, path: /spec/template/metadata/annotations}
      - {op: remove, path: /spec/template/spec/containers/0/startupProbe}
      - op: replace
        path: /spec/template/spec/containers/0/readinessProbe
        value: &page
          httpGet: {scheme: HTTPS, port: main, path: /, httpHeaders: [{name: Host, value: localhost}]}
          initialDelaySeconds: 5
          timeoutSeconds: 10
      - {op: replace, path: /spec/template/spec/containers/0/livenessProbe, value: *page}
