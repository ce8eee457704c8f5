package admit

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"math/big"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	netv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// StandIns makes up for what could not be read.
var StandIns = &pipeline.Filter{
	Name:  "stand-ins",
	Doc:   "say what could not be read or comes from elsewhere, and assume the objects that translation needs",
	Stage: pipeline.Objects,
	Run:   standIn,
}

// IsMasked reports whether troubleshoot.sh has replaced a text or a part of it, plainly or with --tokenize.
func IsMasked(text string) bool {
	return strings.Contains(text, "***HIDDEN***") || strings.Contains(text, "***TOKEN_")
}

func standIn(pass *pipeline.Pass) error {
	harmless := func(gap pipeline.Gap) bool { return isHarmless(pass, gap) }
	pass.Gaps = slices.DeleteFunc(slices.Clone(pass.Gaps), harmless)
	reportGaps(pass)
	settleAbsences(pass)
	if len(pass.Gaps) == 0 && (pass.Repository == nil || len(pass.Repository.Elsewhere) == 0) {
		return nil
	}
	for _, o := range pass.Objects.All() {
		switch o := o.(type) {
		case *discoveryv1.EndpointSlice:
			unmaskAddresses(o)
		case *gatewayv1.Gateway:
			standInForClass(pass, o)
		}
		if err := standInForSecrets(pass, o); err != nil {
			return err
		}
	}
	return nil
}

// unmaskAddresses gives masked endpoints addresses of their own, from a range that is set aside for benchmarks.
func unmaskAddresses(slice *discoveryv1.EndpointSlice) {
	digest := sha256.Sum256([]byte(slice.Name))
	address := netip.AddrFrom4([4]byte{198, 18, digest[0], 0})
	for _, endpoint := range slice.Endpoints {
		address = address.Next()
		if len(endpoint.Addresses) > 0 && IsMasked(endpoint.Addresses[0]) {
			endpoint.Addresses[0] = address.String()
		}
	}
}

// standInForClass takes a Gateway whose class could not be read for this controller's, if the controller has marked
// it or a route of it.
func standInForClass(pass *pipeline.Pass, gateway *gatewayv1.Gateway) {
	ref := object.Ref{Kind: "GatewayClass", Name: string(gateway.Spec.GatewayClassName)}
	if pass.Objects.Find(ref) != nil || !pass.Unknown(ref) {
		return
	}
	class := unmanagedClass(pass, ref.Name)
	if gateway.Annotations[annotation.PublishService] == "" {
		class.Annotations = nil
	}
	isMarked := func(route object.Route) bool {
		return slices.ContainsFunc(route.Status, func(s gatewayv1.RouteParentStatus) bool {
			isByUs := s.ControllerName == class.Spec.ControllerName
			return isByUs && lookup.Parent(pass.Objects, route, s.ParentRef) == gateway
		})
	}
	if class.Annotations != nil || slices.ContainsFunc(pass.Objects.Routes(), isMarked) {
		pass.Objects.Put(class)
	}
}

// standInForSecrets supplies what o needs of the Secrets that were not read.
// A masked Secret comes with its keys, but no values.
func standInForSecrets(pass *pipeline.Pass, o object.Object) error {
	switch o := o.(type) {
	case crd.Plugin:
		if from := o.Spec().ConfigFrom; from != nil {
			supply(pass, from.Secret(o), from.SecretKeyRef.Key, "{}")
		}
		for _, patch := range o.Spec().ConfigPatches {
			value := `"unread"`
			if patch.Path == "" {
				value = "{}"
			}
			supply(pass, patch.ValueFrom.Secret(o), patch.ValueFrom.SecretKeyRef.Key, value)
		}
	case *corev1.Secret:
		standInForCredential(pass, o)
	case *netv1.Ingress, *crd.TCPIngress, *gatewayv1.Gateway, *corev1.Service:
		return standInForCertificates(pass, o)
	}
	return nil
}

func standInForCertificates(pass *pipeline.Pass, o object.Object) error {
	_, isService := o.(*corev1.Service)
	for _, ref := range pipeline.References(o) {
		isKeyPair := ref.Kind == "Secret" && (!isService || ref.Name == o.GetAnnotations()[annotation.ClientCert])
		if !isKeyPair || !lacks(pass, ref, corev1.TLSPrivateKeyKey) {
			continue
		}
		cert, key, err := selfSigned(ref)
		if err != nil {
			return err
		}
		supply(pass, ref, corev1.TLSPrivateKeyKey, key)
		secret := pass.Objects.Find(ref).(*corev1.Secret)
		secret.Data[corev1.TLSCertKey] = cert
		delete(secret.StringData, corev1.TLSCertKey)
	}
	return nil
}

// standInForCredential fills a masked credential. One that was not read at all stays absent: its type is not known.
func standInForCredential(pass *pipeline.Pass, secret *corev1.Secret) {
	ref := object.RefOf(secret)
	if secret.Labels[annotation.CredentialLabel] == "" || !pass.Unknown(ref) {
		return
	}
	freeText := strings.Fields("key username password secret name client_id client_secret group subject_name")
	for key, value := range secret.Data {
		switch {
		case len(value) > 0:
		case slices.Contains(freeText, key):
			supply(pass, ref, key, "unread."+secret.Namespace+"."+secret.Name)
		default:
			delete(secret.Data, key)
		}
	}
}

func lacks(pass *pipeline.Pass, ref object.Ref, key string) bool {
	secret, found := pass.Objects.Find(ref).(*corev1.Secret)
	return pass.Unknown(ref) && (!found || len(secret.Data[key]) == 0 && secret.StringData[key] == "")
}

func supply(pass *pipeline.Pass, ref object.Ref, key, value string) {
	if !lacks(pass, ref, key) {
		return
	}
	secret, found := pass.Objects.Find(ref).(*corev1.Secret)
	if !found {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
		pass.Objects.Put(secret)
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[key] = []byte(value)
}

// selfSigned makes a key pair that depends on nothing but the Secret's name.
func selfSigned(ref object.Ref) (cert []byte, key string, err error) {
	seed := sha256.Sum256([]byte(ref.String()))
	private := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "stand-in for an unread Secret"},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	certDER, certErr := x509.CreateCertificate(nil, template, template, private.Public(), private)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})), errors.Join(certErr, keyErr)
}
