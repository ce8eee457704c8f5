apiVersion: v1
kind: Service
metadata:
  name: app-NUMBER
  namespace: shop
spec:
  ports:
  - name: http
    port: 80
    targetPort: 8080
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: app-NUMBER
  namespace: shop
  labels:
    kubernetes.io/service-name: app-NUMBER
addressType: IPv4
ports:
- name: http
  port: 8080
endpoints:
- addresses:
  - 192.0.2.1
- addresses:
  - 192.0.2.2
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app-NUMBER
  namespace: shop
  annotations:
    konghq.com/strip-path: "true"
spec:
  ingressClassName: kong
  rules:
  - host: app-NUMBER.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: app-NUMBER
            port:
              number: 80
---
apiVersion: v1
kind: Secret
metadata:
  name: app-NUMBER
  namespace: shop
  labels:
    konghq.com/credential: key-auth
data:
  key: YS1rZXktb2Ytc29tZS1sZW5ndGg=
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: app-NUMBER
  namespace: shop
username: app-NUMBER
credentials:
- app-NUMBER
