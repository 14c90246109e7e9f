apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-closed}
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
# Label the namespaces of your clients, and of your gateway.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-clients}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [orchestrator, studio]}
  ingress:
    - ports: [{port: 50050}]
      from:
        - namespaceSelector:
            matchLabels: {plotreel/client: "true"}
        - podSelector:
            matchLabels: {app.kubernetes.io/component: studio}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-services}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [plotgen, retrieval, summarizer, render, synth]}
  ingress:
    - ports: [{port: 50050}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [orchestrator]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-render}
spec:
  # Render shares out scenes, and asks what is banned when it collects footage.
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [render, retrieval]}
  ingress:
    - ports: [{port: 50050}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [render]}
---
# Retrieval has removed footage wiped from the jobs, render has timelines made exact, and a project starts jobs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-orchestrator}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: orchestrator}
  ingress:
    - ports: [{port: 50050}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [retrieval, render, orchestrator]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-metrics}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [orchestrator, plotgen, retrieval, summarizer, render, synth]}
  ingress:
    - ports: [{port: 9090}]
      from:
        - namespaceSelector:
            matchLabels: {plotreel/monitoring: "true"}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-postgres}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [postgres]}
  ingress:
    - ports: [{port: 5432}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [orchestrator, retrieval, batch]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-qdrant}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [qdrant]}
  ingress:
    - ports: [{port: 6333}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [retrieval, batch]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-qdrant-peers}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [qdrant]}
  ingress:
    - ports: [{port: 6333}, {port: 6335}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [qdrant]}
---
# These call no one.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-no-egress}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [plotgen, summarizer]}
  policyTypes: [Egress]
