//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const tokenIngress = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: beta, namespace: shop, annotations: {konghq.com/headers.x-token: made-up-token}}
spec:
  ingressClassName: kong
  rules: [{http: {paths: [{path: /beta, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}}]
`

func TestServeFollowsRequests(t *testing.T) {
	beta := filepath.Join(t.TempDir(), "beta.yaml")
	if err := os.WriteFile(beta, []byte(tokenIngress), 0o600); err != nil {
		t.Fatal(err)
	}
	base := startServe(t, "-f", exampleFolder+"/manifests", "-f", beta, "--last-good", exampleFolder+"/last-good.yaml")
	for _, c := range []struct {
		query  string
		status int
		want   string
	}{
		{"url=shop.example.com/cart/7", 200, `"route": "shop.cart.cart.shop.example.com.80"`},
		{"url=shop.example.com/cart/7&method=put&consumer=mobile-app&format=text", 200, "PUT /cart/7\n"},
		{"url=shop.example.com/cart/7", 200, `"answeredBy": "key-auth"`},
		{"url=shop.example.com/cart/7&from=nowhere", 400, "address"},
		{"url=shop.example.com/cart/7&format=text", 200, "last good    the same"},
		{"url=curl+-X+PUT+shop.example.com/cart/7", 200, `"stoppedAt": "key-auth"`},
		{"url=shop.example.com/cart/7&format=text", 200, "from Ingress/shop/cart\n"}, // With no file.
		{"namespace=billing&format=text", 200, "1 route."},
		{"host=billing.example.com", 200, `"object": "HTTPRoute/billing/invoices"`},
		{"url=shop.example.com&header=nameless", 400, "NAME: VALUE"},
		// A right guess at a secret gets the same answer as a wrong one.
		{"url=a.test/beta&header=x-token:made-up-token", 200, "header x-token is redacted"},
		{"url=a.test/beta&header=x-token:guess", 200, "header x-token is redacted"},
		{"url=shop.example.com/cart&header=apikey:made-up-shop-key", 200, "the key cannot be checked"},
		{"url=shop.example.com/cart&header=apikey:guess", 200, "the key cannot be checked"},
		{"url=a.test/made-up-redis-password", 200, `"url": "http://a.test/made-up-redis-password"`},
	} {
		status, body := askServer(t, "GET", base+"/route?"+c.query, "")
		if status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s: got %d %q, want %d %q", c.query, status, body, c.status, c.want)
		}
	}
}
