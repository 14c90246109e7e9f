# A way in for gRPC clients outside the cluster. The annotations are ingress-nginx's: other controllers have their
# own for a gRPC backend with TLS, long streams and large uploads. Label the controller's namespace plotreel/client=true.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plotreel
  namespace: plotreel
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: GRPCS
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [plotreel.example.com], secretName: plotreel-public-tls}
  rules:
    - host: plotreel.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: plotreel-orchestrator
                port: {name: main}
