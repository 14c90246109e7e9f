# Lets plotgen reach a writer on port 8000, in pods of another namespace that are labelled plotreel/serves: writer.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plotreel-writer, namespace: plotreel}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: plotgen}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 8000}]
      to:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {plotreel/serves: writer}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
