_format_version: "3.0"
consumers:
- id: a67051a3-f583-5f66-918f-98b884b2f46a
  keyauth_credentials:
  - key: made-up-shop-key
    tags:
    - k8s-name:mobile-app-key
    - k8s-namespace:shop
    - k8s-kind:Secret
    - k8s-uid:45452214-7e84-5f8e-97de-401d941ea365
    - k8s-version:v1
  tags:
  - k8s-name:mobile-app
  - k8s-namespace:shop
  - k8s-kind:KongConsumer
  - k8s-uid:1e92a35a-20e3-5473-b47b-5bee480fa9c8
  - k8s-group:configuration.konghq.com
  - k8s-version:v1
  username: mobile-app
plugins:
- config:
    day: null
    error_code: 429
    error_message: API rate limit exceeded
    fault_tolerant: true
    header_name: null
    hide_client_headers: false
    hour: null
    limit_by: consumer
    minute: 600
    month: null
    path: null
    policy: redis
    redis:
      database: 0
      host: redis.shop.svc
      password: made-up-redis-password
      port: 6379
      server_name: null
      ssl: false
      ssl_verify: false
      timeout: 2000
      username: null
    second: null
    sync_rate: -1
    year: null
  enabled: true
  id: e95a757c-6ad7-5779-a2ef-62a323bb7244
  name: rate-limiting
  protocols:
  - grpc
  - grpcs
  - http
  - https
  route: shop.cart.cart.shop.example.com.80
  tags:
  - k8s-name:rate-limit
  - k8s-namespace:shop
  - k8s-kind:KongPlugin
  - k8s-uid:17f18ac6-e050-57d5-9423-56f10ed2e2a7
  - k8s-group:configuration.konghq.com
  - k8s-version:v1
- config:
    anonymous: null
    hide_credentials: false
    key_in_body: false
    key_in_header: true
    key_in_query: true
    key_names:
    - apikey
    realm: null
    run_on_preflight: true
  enabled: true
  id: f447b3a0-646f-5948-aa70-b818975f3dc5
  name: key-auth
  protocols:
  - grpc
  - grpcs
  - http
  - https
  route: shop.cart.cart.shop.example.com.80
  tags:
  - k8s-name:api-key
  - k8s-namespace:shop
  - k8s-kind:KongPlugin
  - k8s-uid:6e806539-e49b-52ae-93fd-caaee8d93939
  - k8s-group:configuration.konghq.com
  - k8s-version:v1
services:
- connect_timeout: 60000
  host: cart.shop.80.svc
  id: f2b0d317-235f-5f6a-9682-a76a0afa5a05
  name: shop.cart.80
  path: /
  port: 80
  protocol: http
  read_timeout: 60000
  retries: 5
  routes:
  - hosts:
    - shop.example.com
    https_redirect_status_code: 426
    id: e1080282-7c43-583c-a2e4-a321a9d48c07
    name: shop.cart.cart.shop.example.com.80
    path_handling: v0
    paths:
    - /cart/
    - ~/cart$
    preserve_host: true
    regex_priority: 0
    request_buffering: true
    response_buffering: true
    strip_path: false
    tags:
    - k8s-name:cart
    - k8s-namespace:shop
    - k8s-kind:Ingress
    - k8s-uid:870d615f-8dc7-5ba7-a993-6401d21018da
    - k8s-group:networking.k8s.io
    - k8s-version:v1
  tags:
  - k8s-name:cart
  - k8s-namespace:shop
  - k8s-kind:Service
  - k8s-uid:dab9b64b-3f76-580d-94c2-4ff5d9d53d11
  - k8s-version:v1
  write_timeout: 60000
- connect_timeout: 60000
  host: httproute.billing.invoices.0
  id: 6955b45c-7622-547f-9afb-5c2cf68a03e8
  name: httproute.billing.invoices.0
  port: 80
  protocol: http
  read_timeout: 60000
  retries: 5
  routes:
  - hosts:
    - billing.example.com
    https_redirect_status_code: 426
    id: cd86a426-a0d9-54bd-b0db-917bc2fe05a0
    name: httproute.billing.invoices.0.0
    path_handling: v0
    paths:
    - ~/invoices$
    - /invoices/
    preserve_host: true
    protocols:
    - http
    strip_path: false
    tags:
    - k8s-name:invoices
    - k8s-namespace:billing
    - k8s-kind:HTTPRoute
    - k8s-uid:ad73ee3a-6435-5e84-a514-31bab1a04a4f
    - k8s-group:gateway.networking.k8s.io
    - k8s-version:v1
  tags:
  - k8s-name:invoices
  - k8s-namespace:billing
  - k8s-kind:Service
  - k8s-uid:e35701f2-d4ec-520e-9e29-e616e867fc2c
  - k8s-version:v1
  write_timeout: 60000
upstreams:
- algorithm: round-robin
  name: httproute.billing.invoices.0
  tags:
  - k8s-name:invoices
  - k8s-namespace:billing
  - k8s-kind:Service
  - k8s-uid:e35701f2-d4ec-520e-9e29-e616e867fc2c
  - k8s-version:v1
  targets:
  - target: 10.0.2.21:8080
    weight: 1
- algorithm: round-robin
  name: cart.shop.80.svc
  tags:
  - k8s-name:cart
  - k8s-namespace:shop
  - k8s-kind:Service
  - k8s-uid:dab9b64b-3f76-580d-94c2-4ff5d9d53d11
  - k8s-version:v1
  targets:
  - target: 10.0.1.11:8080
