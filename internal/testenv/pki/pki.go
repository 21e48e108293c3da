// Package pki issues the certificates of a test cluster. Its keys are ECDSA, which
// take microseconds to generate where RSA takes a tenth of a second.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// An Authority is a certificate authority.
type Authority struct {
	// PEM is the certificate that clients are to trust.
	PEM  []byte
	cert *x509.Certificate
	key  crypto.Signer
}

// NewAuthority makes an authority with a new key.
func NewAuthority() (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	root, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "seatrial", NotBefore: time.Now().Add(-time.Hour)}, key)
	if err != nil {
		return nil, err
	}
	encoded, err := cert.EncodeCertificates(root)
	return &Authority{PEM: encoded, cert: root, key: key}, err
}

// ParseAuthority reads a certificate and its key.
func ParseAuthority(certPEM, keyPEM []byte) (*Authority, error) {
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	return &Authority{PEM: certPEM, cert: pair.Leaf, key: pair.PrivateKey.(crypto.Signer)}, nil
}

// Sign returns the PEM of a certificate for that key.
func (a *Authority) Sign(template *x509.Certificate, key crypto.PublicKey) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, key, a.key)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(&x509.Certificate{Raw: der})
}

// SelfSigned returns the PEM of a certificate that its own key signs.
func SelfSigned(template *x509.Certificate, key crypto.Signer) ([]byte, error) {
	return (&Authority{cert: template, key: key}).Sign(template, key.Public())
}

// Issue makes a certificate for servers and clients at the given DNS names and IP addresses.
func (a *Authority) Issue(commonName string, hosts ...string) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: commonName},
		NotBefore:   a.cert.NotBefore,
		NotAfter:    a.cert.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	if certPEM, err = a.Sign(template, key.Public()); err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return certPEM, keyPEM, err
}
