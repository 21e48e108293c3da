package live

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
	"github.com/seatrial/seatrial/internal/testenv/podnet"
	"github.com/seatrial/seatrial/internal/testenv/projection"
)

const terminationLog = "termination-log"

// ownFiles writes what a kubelet mounts into every container.
func (i *instance) ownFiles(source projection.Source) (mounts []launcher.Mount, err error) {
	shared := filepath.Join(i.container.pod.dir, "shm")
	mounts, err = []launcher.Mount{{Source: shared, Target: "/dev/shm"}}, makeOpenDir(shared)
	for _, file := range []struct{ name, target, content string }{
		{"hosts", "/etc/hosts", hostsFile(source, i.address.String())},
		{"hostname", "/etc/hostname", kernelHostname(source) + "\n"},
		{"resolv.conf", "/etc/resolv.conf", resolvConf(source.Pod)},
		{terminationLog, i.spec.TerminationMessagePath, ""},
	} {
		path := filepath.Join(i.files.Dir, file.name)
		err = errors.Join(err, os.WriteFile(path, []byte(file.content), 0o666), os.Chmod(path, 0o666))
		mounts = append(mounts, launcher.Mount{Source: path, Target: file.target})
	}
	return mounts, err
}

// fullName is the pod's name in the cluster's DNS, or "".
func fullName(source projection.Source) string {
	if spec := source.Pod.Spec; spec.Subdomain != "" && spec.HostnameOverride == nil {
		return fmt.Sprintf("%s.%s.%s.svc.%s", source.Hostname(), spec.Subdomain, source.Pod.Namespace, podnet.Domain)
	}
	return ""
}

func kernelHostname(source projection.Source) string {
	const longest = 64
	if name := fullName(source); name != "" && len(name) <= longest && ptr.Deref(source.Pod.Spec.SetHostnameAsFQDN, false) {
		return name
	}
	return source.Hostname()
}

func hostsFile(source projection.Source, address string) string {
	lines := []string{"# Kubernetes-managed hosts file.", "127.0.0.1\tlocalhost", "::1\tlocalhost ip6-localhost ip6-loopback"}
	lines = append(lines, address+"\t"+strings.TrimSpace(fullName(source)+"\t"+source.Hostname()))
	for _, alias := range source.Pod.Spec.HostAliases {
		lines = append(lines, alias.IP+"\t"+strings.Join(alias.Hostnames, "\t"))
	}
	return strings.Join(lines, "\n") + "\n"
}

func resolvConf(object *corev1.Pod) string {
	var servers, searches, options []string
	if object.Spec.DNSPolicy != corev1.DNSNone {
		servers, options = []string{podnet.Gateway.String()}, []string{"ndots:5"}
		searches = []string{object.Namespace + ".svc." + podnet.Domain, "svc." + podnet.Domain, podnet.Domain}
	}
	own := ptr.Deref(object.Spec.DNSConfig, corev1.PodDNSConfig{})
	for _, option := range own.Options {
		options = append(options, strings.TrimSuffix(option.Name+":"+ptr.Deref(option.Value, ""), ":"))
	}
	text := "search " + strings.Join(append(searches, own.Searches...), " ") + "\n"
	for _, server := range append(servers, own.Nameservers...) {
		text += "nameserver " + server + "\n"
	}
	return text + "options " + strings.Join(options, " ") + "\n"
}
