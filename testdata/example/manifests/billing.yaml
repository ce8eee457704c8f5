apiVersion: v1
kind: Namespace
metadata:
  name: billing
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: invoices
  namespace: billing
spec:
  parentRefs:
    - {name: public, namespace: kong}
  hostnames: [billing.example.com]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /invoices}
      backendRefs:
        - {name: invoices, port: 80}
---
apiVersion: v1
kind: Service
metadata:
  name: invoices
  namespace: billing
spec:
  ports:
    - {name: http, port: 80, targetPort: 8080}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: invoices-1
  namespace: billing
  labels:
    kubernetes.io/service-name: invoices
addressType: IPv4
ports:
  - {name: http, port: 8080}
endpoints:
  - addresses: [10.0.2.21]
    conditions: {ready: true}
