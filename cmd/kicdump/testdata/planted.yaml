# The input of TestNoCommandShowsAPlantedSecret, which fills the slots.
{apiVersion: v1, kind: Service, metadata: {name: SERVICE, namespace: shop}, spec: {ports: [{port: 80}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: backend
  namespace: shop
  annotations: {konghq.com/path: "/services/<key:backend>", konghq.com/host-header: "<key:hostheader>.example.com"}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: query, namespace: shop, annotations: {konghq.com/path: "/h?token=<word:backendquery>"}}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: cart
  namespace: shop
  annotations: {konghq.com/plugins: "auth, headers, limit, log", konghq.com/tags: "team:<key:tag>", konghq.com/strip-path: "true"}
spec:
  ingressClassName: kong
  rules:
  - host: shop.example.com
    http:
      paths:
      - {path: /cart, pathType: Prefix, backend: {service: {name: SERVICE, port: {number: 80}}}}
      - {path: "/hook/<key:path>", pathType: Prefix, backend: {service: {name: SERVICE, port: {number: 80}}}}
      - {path: "/bot/<word:bot>", pathType: Prefix, backend: {service: {name: SERVICE, port: {number: 80}}}}
      - {path: "/h?token=<word:query>", pathType: Exact, backend: {service: {name: SERVICE, port: {number: 80}}}}
      - path: '/~/r\?a=(<word:regex>|<short:regex>)&b=<short:second>$'
        pathType: ImplementationSpecific
        backend: {service: {name: SERVICE, port: {number: 80}}}
      - {path: /backend, pathType: Prefix, backend: {service: {name: backend, port: {number: 80}}}}
      - {path: /query, pathType: Prefix, backend: {service: {name: query, port: {number: 80}}}}
  - host: "<key:host>.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: SERVICE, port: {number: 80}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong, annotations: {konghq.com/gatewayclass-unmanaged: "true"}}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: kong, namespace: shop}
spec: {gatewayClassName: kong, listeners: [{name: http, port: 80, protocol: HTTP}, {name: https, port: 443, protocol: HTTPS}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: moves, namespace: shop}
spec:
  parentRefs: [{name: kong}]
  hostnames: [shop.example.com]
  rules:
  - matches: [{path: {type: PathPrefix, value: /rewrite}}]
    backendRefs: [{name: SERVICE, port: 80}]
    filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: "/in/<key:rewrite>"}}}]
  - matches: [{path: {type: PathPrefix, value: /moved}}]
    filters:
    - type: RequestRedirect
      requestRedirect: {hostname: example.org, path: {type: ReplaceFullPath, replaceFullPath: "/to/<word:redirect>"}}
  - matches: [{headers: [{name: X-Token, value: "<word:match>"}, {name: "X-<key:matchname>", value: "on"}]}]
    backendRefs: [{name: SERVICE, port: 80}]
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: auth, namespace: shop}
plugin: key-auth
config: {key_names: [apikey, "<key:keyname>"], realm: "<key:realm>"}
"<key:stray>": true
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: headers, namespace: shop}
plugin: request-transformer
config: {add: {headers: ["Authorization:Bearer <word:header>"]}, remove: {querystring: ["<key:removed>"]}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: limit, namespace: shop}
plugin: rate-limiting
configFrom: {secretKeyRef: {name: limit, key: config}}
---
apiVersion: v1
kind: Secret
metadata: {name: limit, namespace: shop}
stringData: {config: '{"minute": 5, "policy": "redis", "redis": {"host": "redis", "password": "<word:redis>"}}'}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: log, namespace: shop}
plugin: http-log
config: {http_endpoint: "https://user:<word:userinfo>@<key:loghost>.example.com/<word:logpath>"}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: ann, namespace: shop, annotations: {kubernetes.io/ingress.class: kong}}
username: "<short:password>"
custom_id: "<word:apikey>"
credentials: [login, apikey, "<key:credential>"]
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: shop, labels: {konghq.com/credential: basic-auth}}
stringData: {username: ann, password: "<short:password>"}
---
apiVersion: v1
kind: Secret
metadata: {name: apikey, namespace: shop, labels: {konghq.com/credential: key-auth}}
stringData: {key: "<word:apikey>"}
---
{apiVersion: v1, kind: Secret, metadata: {name: bot, namespace: shop}, stringData: {token: "<word:bot>"}}
