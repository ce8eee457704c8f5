// Package consumers turns KongConsumers, their credentials and their groups into entities.
package consumers

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Filter translates them.
var Filter = &pipeline.Filter{
	Name:  "consumers",
	Doc:   "turn KongConsumers, their credential Secrets and KongConsumerGroups into entities",
	Stage: pipeline.Model,
	Run:   translate,
}

func translate(pass *pipeline.Pass) error {
	var consumers []*kong.Consumer
	for _, k8sConsumer := range object.List[*crd.KongConsumer](pass.State) {
		if k8sConsumer.Username == "" && k8sConsumer.CustomID == "" {
			pass.Report(codes.ConsumerUnusable, object.At(k8sConsumer, ""), "it has neither username nor custom_id")
			continue
		}
		consumer := &kong.Consumer{
			Username: k8sConsumer.Username,
			CustomID: k8sConsumer.CustomID,
			Origin:   originOf(k8sConsumer),
		}
		consumer.Tags = annotation.Tag(&consumer.Origin, k8sConsumer)
		for i, name := range k8sConsumer.Credentials {
			at := object.At(k8sConsumer, "").Item("credentials", i)
			const consequence = "the consumer does not get that credential"
			secret := lookup.Find[*corev1.Secret](pass, codes.SecretMissing, at.Object.Namespace, name, at, consequence)
			if secret != nil {
				addCredential(pass, consumer, secret, at)
			}
		}
		consumers = append(consumers, consumer)
	}

	conflicted := findConflicts(pass, consumers)
	for _, consumer := range consumers {
		memberships := membershipsOf(pass, consumer)
		if !conflicted[consumer] {
			replaceInvalidUTF8(consumer)
			pass.Model.Consumers = append(pass.Model.Consumers, consumer)
			pass.Model.Memberships = append(pass.Model.Memberships, memberships...)
		}
	}
	for _, k8sGroup := range object.List[*crd.KongConsumerGroup](pass.State) {
		group := &kong.ConsumerGroup{Name: k8sGroup.Name, Origin: originOf(k8sGroup)}
		group.Tags = annotation.Tag(&group.Origin, k8sGroup)
		pass.Model.ConsumerGroups = append(pass.Model.ConsumerGroups, group)
	}
	return nil
}

func originOf(o object.Object) kong.Origin {
	origin := kong.From(object.At(o, ""))
	origin.Plugins = annotation.PluginsOf(o)
	return origin
}

func membershipsOf(pass *pipeline.Pass, consumer *kong.Consumer) (memberships []*kong.Membership) {
	owner := consumer.Origin.Owner()
	for i, name := range pass.State.Find(owner.Object).(*crd.KongConsumer).ConsumerGroups {
		at := owner.Item("consumerGroups", i)
		namespace := owner.Object.Namespace
		const consequence = "the consumer is not in it"
		group := lookup.Find[*crd.KongConsumerGroup](pass, codes.ReferenceMissing, namespace, name, at, consequence)
		if group == nil {
			continue
		}
		// The controller names the consumer by its username or else its ID, and one without a username has no ID.
		memberships = append(memberships, &kong.Membership{
			ConsumerGroup: name,
			Consumer:      consumer.Username,
			Origin:        kong.From(at, object.At(group, "")),
		})
	}
	return memberships
}

// findConflicts finds the consumers that have a credential whose key, username or client ID another credential has too.
func findConflicts(pass *pipeline.Pass, consumers []*kong.Consumer) map[*kong.Consumer]bool {
	type holder struct {
		consumer   *kong.Consumer
		credential *kong.Credential
	}
	conflicted := map[*kong.Consumer]bool{}
	for _, kind := range kong.CredentialTypes() {
		holders := map[string][]holder{}
		for _, consumer := range consumers {
			for _, credential := range *kind.Of(consumer) {
				if value := textField(credential, kind.Unique); value != nil {
					holders[**value] = append(holders[**value], holder{consumer, credential})
				}
			}
		}
		for _, rivals := range holders {
			if len(rivals) < 2 {
				continue
			}
			at := rivals[0].credential.Origin.Owner().Dot("data[" + kind.Unique + "]")
			finding := pass.Report(codes.CredentialConflict, at,
				"%d %s credentials have the same %s, so each consumer with one of them is left out",
				len(rivals), kind.Label, kind.Unique)
			for _, rival := range rivals {
				conflicted[rival.consumer] = true
				finding.Involve(rival.credential.Origin.Objects()...)
			}
		}
	}
	return conflicted
}
