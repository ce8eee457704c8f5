# A sound config, with one of each thing that a page could show wrongly.
{apiVersion: v1, kind: Service, metadata: {name: cart, namespace: shop}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: cart-next, namespace: shop}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: down, namespace: shop}, spec: {ports: [{port: 80}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: down, namespace: shop, labels: {kubernetes.io/service-name: down}}
addressType: IPv4
endpoints: []
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: cart, namespace: shop, labels: {kubernetes.io/service-name: cart}}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [192.0.2.1]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: cart-next, namespace: shop, labels: {kubernetes.io/service-name: cart-next}}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [192.0.2.2]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong, annotations: {konghq.com/gatewayclass-unmanaged: "true"}}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shop, namespace: shop}
spec: {gatewayClassName: kong, listeners: [{name: http, port: 80, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: canary, namespace: shop}
spec:
  parentRefs: [{name: shop}]
  hostnames: [cart.example]
  rules:
  - backendRefs: [{name: cart, port: 80, weight: 100}, {name: cart-next, port: 80, weight: 0}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: split, namespace: shop}
spec:
  parentRefs: [{name: shop}]
  hostnames: [half.example]
  rules:
  - backendRefs: [{name: cart, port: 80, weight: 50}, {name: down, port: 80, weight: 50}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: plans, namespace: shop}
spec:
  parentRefs: [{name: shop}]
  hostnames: [plans.example]
  rules:
  - matches: [{headers: [{name: x-plan, value: gold}]}]
    backendRefs: [{name: cart, port: 80}]
  - matches: [{headers: [{name: x-plan, value: free}, {name: x-token, value: made-up-token}]}]
    backendRefs: [{name: cart-next, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: admin, namespace: shop, annotations: {konghq.com/plugins: keys-off}}
spec:
  ingressClassName: kong
  rules:
  - host: shop.example
    http: {paths: [{path: /admin, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: orders, namespace: shop, annotations: {konghq.com/plugins: keys}}
spec:
  ingressClassName: kong
  rules:
  - host: shop.example
    http: {paths: [{path: /orders, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wide, namespace: shop}
spec:
  ingressClassName: kong
  rules:
  - host: "*.tenants.example"
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}
  - http: {paths: [{path: /status, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: keys, namespace: shop}, plugin: key-auth}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: keys-off, namespace: shop}
plugin: key-auth
disabled: true
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: slow, namespace: shop}
plugin: rate-limiting
config: {minute: 5}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: mobile, namespace: shop, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: slow}}
username: mobile
credentials: [mobile-key]
---
apiVersion: v1
kind: Secret
metadata: {name: mobile-key, namespace: shop, labels: {konghq.com/credential: key-auth}}
stringData: {key: made-up-key}
