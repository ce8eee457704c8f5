// Package extras turns KongVaults and KongLicenses into entities.
package extras

import (
	"encoding/json"
	"slices"

	"github.com/google/uuid"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Vaults translates KongVaults.
var Vaults = &pipeline.Filter{
	Name:  "vaults",
	Doc:   "turn KongVaults into vaults, the oldest for each prefix",
	Stage: pipeline.Model,
	Run:   translateVaults,
}

func translateVaults(pass *pipeline.Pass) error {
	owners := map[string]*crd.KongVault{}
	for _, k8sVault := range object.OldestFirst[*crd.KongVault](pass.State) {
		spec := k8sVault.Spec
		at := object.At(k8sVault, "spec")
		if owner := owners[spec.Prefix]; owner != nil {
			pass.Report(codes.ConflictLost, at.Dot("prefix"),
				"the older %s has the prefix %s, so this one is left out", lookup.NameOf(owner), spec.Prefix).
				Involve(object.RefOf(owner))
			continue
		}
		owners[spec.Prefix] = k8sVault
		vault := &kong.Vault{
			Name:        spec.Backend,
			Prefix:      spec.Prefix,
			Description: spec.Description,
			Origin:      kong.From(at),
		}
		vault.Origin.Supply("name", at.Dot("backend"))
		vault.Tags = annotation.Tag(&vault.Origin, k8sVault)
		if len(spec.Config) > 0 && json.Unmarshal(spec.Config, &vault.Config) != nil {
			pass.Report(codes.EntityUnusable, at.Dot("config"), "its config is not an object, so it is left out")
			continue
		}
		pass.Model.Vaults = append(pass.Model.Vaults, vault)
	}
	return nil
}

// License picks the licence.
var License = &pipeline.Filter{
	Name:  "license",
	Doc:   "take the newest enabled KongLicense, for Kong Enterprise",
	Stage: pipeline.Model,
	Run:   pickLicense,
}

func pickLicense(pass *pipeline.Pass) error {
	licenses := object.List[*crd.KongLicense](pass.State)
	slices.SortStableFunc(licenses, func(a, b *crd.KongLicense) int { return object.CompareAge(b, a) })
	for _, license := range licenses {
		unused := func(why string) {
			pass.Report(codes.Unused, object.At(license, ""), "the license is not used: %s", why).
				Suggest("Delete it, unless you expect Kong to use it.")
		}
		switch {
		case !ptr.Deref(license.Enabled, true):
			unused("it is not enabled")
		case !pass.Settings.Enterprise() && pass.Settings.Origins["kong-version"] == "":
			finding := pass.Report(codes.EnterpriseOnly, object.At(license, ""),
				"only Kong Enterprise accepts a license, and Kong is assumed to be open source")
			finding.Severity = pipeline.Warning // The controller does not send it, so nothing is rejected.
		case !pass.Settings.Enterprise():
			unused("Kong " + pass.Settings.KongVersion + " is not Enterprise")
		case pass.Settings.KonnectLicensing:
			unused("Konnect supplies one")
		case len(pass.Model.Licenses) > 0:
			unused(lookup.Name(pass.Model.Licenses[0].Origin.Owner().Object) + " is newer, or first by name")
		default:
			pass.Model.Licenses = []*kong.License{{
				ID:      uuid.NewSHA1(uuid.Nil, []byte("KongLicense:"+license.Name)).String(),
				Payload: license.RawLicenseString,
				Origin:  kong.From(object.At(license, "")),
			}}
		}
	}
	return nil
}
