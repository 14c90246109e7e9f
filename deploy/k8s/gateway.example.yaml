# A way in for gRPC clients outside the cluster, for any controller of Gateway API 1.4 or newer.
# Label the namespace of its proxies plotreel/client=true, lift its timeout for long streams, and give it the authority:
#   kubectl -n plotreel create configmap plotreel-ca --from-file=deploy/keys/ca.crt
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: plotreel, namespace: plotreel}
spec:
  gatewayClassName: example
  listeners:
    - name: grpc
      protocol: HTTPS
      port: 443
      hostname: plotreel.example.com
      tls:
        certificateRefs: [{name: plotreel-public-tls}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: plotreel, namespace: plotreel}
spec:
  parentRefs: [{name: plotreel}]
  rules:
    - backendRefs: [{name: plotreel-orchestrator, port: 50050}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: plotreel, namespace: plotreel}
spec:
  targetRefs: [{group: "", kind: Service, name: plotreel-orchestrator}]
  validation:
    hostname: plotreel
    caCertificateRefs: [{group: "", kind: ConfigMap, name: plotreel-ca}]
