apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: cart
  namespace: shop
  annotations:
    konghq.com/plugins: api-key, rate-limit
spec:
  ingressClassName: kong
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /cart
            pathType: Prefix
            backend:
              service: {name: cart, port: {number: 80}}
---
apiVersion: v1
kind: Service
metadata:
  name: cart
  namespace: shop
spec:
  ports:
    - {name: http, port: 80, targetPort: 8080}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: cart-1
  namespace: shop
  labels:
    kubernetes.io/service-name: cart
addressType: IPv4
ports:
  - {name: http, port: 8080}
endpoints:
  - addresses: [10.0.1.11]
    conditions: {ready: true}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata:
  name: api-key
  namespace: shop
plugin: key-auth
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata:
  name: rate-limit
  namespace: shop
plugin: rate-limiting
config:
  minute: 600
  policy: redis
  redis: {host: redis.shop.svc, password: made-up-redis-password}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: mobile-app
  namespace: shop
  annotations:
    kubernetes.io/ingress.class: kong
username: mobile-app
credentials: [mobile-app-key]
---
apiVersion: v1
kind: Secret
metadata:
  name: mobile-app-key
  namespace: shop
  labels:
    konghq.com/credential: key-auth
stringData:
  key: made-up-shop-key
