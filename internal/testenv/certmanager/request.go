package certmanager

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/testenv/pki"
)

// A request is the part of a Certificate's spec that goes into the certificate.
type request struct {
	CommonName     string          `json:"commonName"`
	DNSNames       []string        `json:"dnsNames"`
	IPAddresses    []string        `json:"ipAddresses"`
	URIs           []string        `json:"uris"`
	EmailAddresses []string        `json:"emailAddresses"`
	IsCA           bool            `json:"isCA"`
	Duration       metav1.Duration `json:"duration"`
	Subject        struct {
		Organizations       []string `json:"organizations"`
		OrganizationalUnits []string `json:"organizationalUnits"`
	} `json:"subject"`
	PrivateKey privateKey `json:"privateKey"`
	IssuerRef  struct {
		Name string `json:"name"`
		Kind string `json:"kind"`
	} `json:"issuerRef"`
}

type privateKey struct {
	Algorithm string `json:"algorithm"`
	Size      int    `json:"size"`
	Encoding  string `json:"encoding"`
}

func (r request) digest(signer *pki.Authority) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v %s", r, ptr.Deref(signer, pki.Authority{}).PEM)))
}

// issue returns the data of the Secret. With no signer the certificate signs itself.
func (r request) issue(signer *pki.Authority) (map[string][]byte, error) {
	const defaultDuration = 90 * 24 * time.Hour
	key, err := r.PrivateKey.generate()
	if err != nil {
		return nil, err
	}
	keyPEM, err := r.PrivateKey.encode(key)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: r.CommonName, Organization: r.Subject.Organizations, OrganizationalUnit: r.Subject.OrganizationalUnits},
		DNSNames: r.DNSNames, EmailAddresses: r.EmailAddresses,
		NotBefore: time.Now(), NotAfter: time.Now().Add(cmp.Or(r.Duration.Duration, defaultDuration)),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment, IsCA: r.IsCA, BasicConstraintsValid: true,
	}
	if r.IsCA {
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, address := range r.IPAddresses {
		template.IPAddresses = append(template.IPAddresses, net.ParseIP(address))
	}
	for _, uri := range r.URIs {
		parsed, err := url.Parse(uri)
		if err != nil {
			return nil, err
		}
		template.URIs = append(template.URIs, parsed)
	}
	if signer == nil {
		self, err := pki.SelfSigned(template, key)
		return map[string][]byte{corev1.TLSCertKey: self, corev1.TLSPrivateKeyKey: keyPEM, caKey: self}, err
	}
	signed, err := signer.Sign(template, key.Public())
	return map[string][]byte{corev1.TLSCertKey: signed, corev1.TLSPrivateKeyKey: keyPEM, caKey: signer.PEM}, err
}

func (p privateKey) generate() (crypto.Signer, error) {
	curves := map[int]elliptic.Curve{0: elliptic.P256(), 256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}
	switch algorithm, bits := cmp.Or(p.Algorithm, "RSA"), cmp.Or(p.Size, 2048); {
	case algorithm == "RSA" && bits >= 2048 && bits <= 8192:
		return rsa.GenerateKey(rand.Reader, bits)
	case algorithm == "ECDSA" && curves[p.Size] != nil:
		return ecdsa.GenerateKey(curves[p.Size], rand.Reader)
	case algorithm == "Ed25519":
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return key, err
	}
	return nil, fmt.Errorf("unsupported private key: algorithm %q, size %d", p.Algorithm, p.Size)
}

func (p privateKey) encode(key crypto.Signer) ([]byte, error) {
	if p.Encoding != "PKCS8" && p.Algorithm != "Ed25519" {
		return keyutil.MarshalPrivateKeyToPEM(key)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: keyutil.PrivateKeyBlockType, Bytes: der}), err
}
