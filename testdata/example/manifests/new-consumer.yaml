# The outage: this consumer was copied from the shop's, and kept its username.
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: billing-app
  namespace: billing
  annotations:
    kubernetes.io/ingress.class: kong
username: mobile-app
credentials: [billing-app-key]
---
apiVersion: v1
kind: Secret
metadata:
  name: billing-app-key
  namespace: billing
  labels:
    konghq.com/credential: key-auth
stringData:
  key: made-up-billing-key
