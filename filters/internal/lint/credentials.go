package lint

import (
	"bytes"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Credentials looks at the real values, since a placeholder has no such fault.
var Credentials = &pipeline.Filter{
	Name:  "credential-values",
	Doc:   "warn of keys, passwords and groups that end in a newline",
	Stage: pipeline.Objects,
	Run:   checkCredentials,
}

func checkCredentials(pass *pipeline.Pass) error {
	for _, k8sConsumer := range object.List[*crd.KongConsumer](pass.Objects) {
		if class := k8sConsumer.Annotations[annotation.Class]; class != "" && class != pass.Settings.IngressClass {
			continue
		}
		for _, name := range k8sConsumer.Credentials {
			secret := object.Get[*corev1.Secret](pass.Objects, k8sConsumer.Namespace, name)
			if secret == nil || pass.Unknown(object.RefOf(secret)) {
				continue
			}
			for field := range strings.FieldsSeq("key username password secret client_id client_secret group") {
				if bytes.HasSuffix(secret.Data[field], []byte("\n")) {
					pass.Report(codes.CredentialNewline, object.At(secret, "data."+field),
						"its %s ends in a newline, which Kong takes for a part of it", field).
						Involve(object.RefOf(k8sConsumer))
				}
			}
		}
	}
	return nil
}
