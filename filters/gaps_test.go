package filters_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

func TestAForbiddenClusterScopedKindIsAGapOnlyIfItMatters(t *testing.T) {
	gateway := func(from gatewayv1.FromNamespaces, selector *metav1.LabelSelector) []object.Object {
		allowed := &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: &from, Selector: selector}}
		listeners := []gatewayv1.Listener{{AllowedRoutes: allowed}}
		return []object.Object{&gatewayv1.Gateway{Spec: gatewayv1.GatewaySpec{Listeners: listeners}}}
	}
	for name, test := range map[string]struct {
		objects                  []object.Object
		off, alsoForbidden, want []string
	}{
		"no Gateway":     {want: []string{"KongVault"}},
		"vaults are off": {off: []string{"kong-vault"}},
		"a Gateway":      {objects: gateway("All", nil), want: []string{"GatewayClass", "KongVault"}},
		"a selector": {
			objects: gateway("Selector", &metav1.LabelSelector{MatchLabels: map[string]string{"team": "a"}}),
			want:    []string{"Namespace", "GatewayClass", "KongVault"},
		},
		"a selector by name": {
			objects: gateway("Selector", metav1.SetAsLabelSelector(labels.Set{"kubernetes.io/metadata.name": "a"})),
			want:    []string{"GatewayClass", "KongVault"},
		},
		"unread Gateways": {
			alsoForbidden: []string{"Gateway"},
			want:          []string{"Namespace", "GatewayClass", "KongVault", "Gateway"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			pass := pipeline.NewPass(test.objects...)
			pass.Settings.DisabledControllers = test.off
			for _, kind := range append([]string{"Namespace", "GatewayClass", "KongVault"}, test.alsoForbidden...) {
				pass.Gaps = append(pass.Gaps, pipeline.Gap{Kind: kind, Reason: pipeline.Forbidden})
			}
			toObjects := pipeline.Pipeline{Filters: filters.All(), To: pipeline.Objects}
			if err := toObjects.Run(t.Context(), pass); err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, gap := range pass.Gaps {
				got = append(got, gap.Kind)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
