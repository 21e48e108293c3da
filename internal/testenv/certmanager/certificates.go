package certmanager

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/internal/testenv/pki"
	"github.com/seatrial/seatrial/internal/testenv/standin"
)

const (
	caKey          = "ca.crt"
	nameAnnotation = standin.CertManager + "/certificate-name"
	// issuedFor has a digest of what was asked for, which cert-manager reads from the certificate itself.
	issuedFor = standin.CertManager + "/issued-for"
)

type certificate struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		request        `json:",inline"`
		SecretName     string `json:"secretName"`
		SecretTemplate struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"secretTemplate"`
	} `json:"spec"`
	Status status `json:"status"`
}

// syncCertificate issues one anew if its Secret is gone or damaged, or was issued for another spec or before its issuer was there.
func (m *manager) syncCertificate(ctx context.Context, object *unstructured.Unstructured) error {
	var c certificate
	notReady := func(reason string, why error) error {
		return m.setStatus(ctx, certificates, object, c.Status, metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: why.Error()})
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &c); err != nil {
		return notReady("BadConfig", err)
	}
	if c.DeletionTimestamp != nil {
		return nil
	}
	secret, err := m.secret(ctx, c.Namespace, c.Spec.SecretName)
	if err != nil {
		return err
	}
	if secret == nil {
		secret = &corev1.Secret{}
	}
	if owner := secret.Annotations[nameAnnotation]; owner != "" && owner != c.Name && m.exists(c.Namespace, owner) {
		return notReady("IncorrectCertificate", fmt.Errorf("the Secret was issued for %q", owner))
	}
	data := map[string][]byte{corev1.TLSCertKey: secret.Data[corev1.TLSCertKey], corev1.TLSPrivateKeyKey: secret.Data[corev1.TLSPrivateKeyKey], caKey: secret.Data[caKey]}
	signer, err := m.signerOf(ctx, c)
	if err != nil {
		return notReady("DoesNotExist", err)
	}
	digest := c.Spec.digest(signer)
	if _, err := pki.ParseAuthority(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]); err != nil || secret.Annotations[issuedFor] != digest {
		if data, err = c.Spec.issue(signer); err != nil {
			return notReady("BadConfig", err)
		}
		c.Status.Revision++
	}
	wanted := corev1apply.Secret(c.Spec.SecretName, c.Namespace).WithData(data).WithType(cmp.Or(secret.Type, corev1.SecretTypeTLS)).
		WithLabels(labels.Merge(c.Spec.SecretTemplate.Labels, labels.Set{"controller." + standin.CertManager + "/fao": "true"})).
		WithAnnotations(labels.Merge(c.Spec.SecretTemplate.Annotations, labels.Set{
			nameAnnotation: c.Name, issuedFor: digest,
			standin.CertManager + "/issuer-name": c.Spec.IssuerRef.Name, standin.CertManager + "/issuer-kind": cmp.Or(c.Spec.IssuerRef.Kind, "Issuer"),
		}))
	if owned, err := corev1apply.ExtractSecret(secret, fieldManager); err != nil || !isSame(owned, wanted) {
		if _, err := m.client.CoreV1().Secrets(c.Namespace).Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: fieldManager, Force: true}); err != nil {
			return err
		}
	}
	chain, err := cert.ParseCertsPEM(data[corev1.TLSCertKey])
	if err != nil {
		return err
	}
	return m.setStatus(ctx, certificates, object, validity(chain[0], max(c.Status.Revision, 1)),
		metav1.Condition{Status: metav1.ConditionTrue, Reason: "Ready", Message: "Certificate is up to date and has not expired"})
}

const fieldManager = "cert-manager"

func isSame(a, b *corev1apply.SecretApplyConfiguration) bool {
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) && maps.EqualFunc(a.Data, b.Data, bytes.Equal)
}

func (m *manager) exists(namespace, name string) bool {
	_, err := m.own.ForResource(certificates).Lister().ByNamespace(namespace).Get(name)
	return err == nil
}

func validity(leaf *x509.Certificate, revision int) status {
	renewal := leaf.NotAfter.Add(-leaf.NotAfter.Sub(leaf.NotBefore) / 3).Truncate(time.Second)
	return status{NotBefore: &metav1.Time{Time: leaf.NotBefore}, NotAfter: &metav1.Time{Time: leaf.NotAfter}, RenewalTime: &metav1.Time{Time: renewal}, Revision: revision}
}

// signerOf returns nil for a CA that signs itself. An issuer that is not there is taken to be one that the user's cluster has.
func (m *manager) signerOf(ctx context.Context, c certificate) (*pki.Authority, error) {
	resource, namespace, secretsIn := issuers, c.Namespace, c.Namespace
	if c.Spec.IssuerRef.Kind == "ClusterIssuer" {
		resource, namespace, secretsIn = clusterIssuers, "", "cert-manager"
	}
	issuer, err := m.dynamic.Resource(resource).Namespace(namespace).Get(ctx, c.Spec.IssuerRef.Name, metav1.GetOptions{})
	if err != nil {
		return m.authority, nil //nolint:nilerr // see above
	}
	name, isCA, _ := unstructured.NestedString(issuer.Object, "spec", "ca", "secretName")
	if _, selfSigned, _ := unstructured.NestedFieldNoCopy(issuer.Object, "spec", "selfSigned"); selfSigned && c.Spec.IsCA {
		return nil, nil
	} else if !isCA {
		return m.authority, nil
	}
	secret, err := m.client.CoreV1().Secrets(secretsIn).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return pki.ParseAuthority(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
}
