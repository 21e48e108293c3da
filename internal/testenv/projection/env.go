// Package projection works out what a kubelet gives a container: its host name, command, environment and the files of its volumes.
package projection

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/api/v1/resource"
	"k8s.io/kubernetes/pkg/fieldpath"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// A Source is a pod on its node, with the API server that has what it refers to.
type Source struct {
	Client kubernetes.Interface
	Pod    *corev1.Pod
	Node   *corev1.Node
}

// Hostname is the pod's, without its domain.
func (s Source) Hostname() string {
	if s.Pod.Spec.HostNetwork {
		return s.Node.Name
	}
	name := cmp.Or(ptr.Deref(s.Pod.Spec.HostnameOverride, ""), s.Pod.Spec.Hostname, s.Pod.Name)
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-.")
}

// Expand replaces each $(NAME) that env has.
func Expand(env map[string]string, words ...string) (expanded []string) {
	for _, word := range words {
		expanded = append(expanded, expansion.Expand(word, expansion.MappingFuncFor(env)))
	}
	return expanded
}

// CommandLine lets a container's command replace both the image's entry point and its arguments.
func CommandLine(c *corev1.Container, env map[string]string, image *protocol.Image) []string {
	switch {
	case len(c.Command) > 0:
		return Expand(env, slices.Concat(c.Command, c.Args)...)
	case len(c.Args) > 0:
		return slices.Concat(image.Entrypoint, Expand(env, c.Args...))
	}
	return slices.Concat(image.Entrypoint, image.Cmd)
}

// Environment returns a container's variables on top of the given ones.
func (s Source) Environment(ctx context.Context, c *corev1.Container, given map[string]string) (map[string]string, error) {
	env := maps.Clone(given)
	for _, from := range c.EnvFrom {
		var data map[string]string
		var err error
		if ref := from.ConfigMapRef; ref != nil {
			data, err = s.configMapData(ctx, ref.Name, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			data, err = s.secretData(ctx, ref.Name, ref.Optional)
		}
		if err != nil {
			return nil, fmt.Errorf("envFrom: %w", err)
		}
		for name, value := range data {
			env[from.Prefix+name] = value
		}
	}
	for _, variable := range c.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = Expand(env, variable.Value)[0]
			continue
		}
		value, found, err := s.valueFrom(ctx, c.Name, variable.ValueFrom)
		if err != nil {
			return nil, fmt.Errorf("env %s: %w", variable.Name, err)
		}
		if found {
			env[variable.Name] = value
		}
	}
	return env, nil
}

func (s Source) valueFrom(ctx context.Context, container string, from *corev1.EnvVarSource) (value string, found bool, err error) {
	var data map[string]string
	var key string
	var optional *bool
	switch {
	case from.ConfigMapKeyRef != nil:
		key, optional = from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional
		data, err = s.configMapData(ctx, from.ConfigMapKeyRef.Name, optional)
	case from.SecretKeyRef != nil:
		key, optional = from.SecretKeyRef.Key, from.SecretKeyRef.Optional
		data, err = s.secretData(ctx, from.SecretKeyRef.Name, optional)
	default:
		value, err = s.downward(container, from.FieldRef, from.ResourceFieldRef)
		return value, true, err
	}
	value, found = data[key]
	if err == nil && !found && !ptr.Deref(optional, false) {
		err = fmt.Errorf("its source has no key %q", key)
	}
	return value, found, err
}

func (s Source) downward(container string, field *corev1.ObjectFieldSelector, limit *corev1.ResourceFieldSelector) (string, error) {
	if limit != nil {
		return resource.ExtractResourceValueByContainerNameAndNodeAllocatable(limit, s.Pod, cmp.Or(limit.ContainerName, container), s.Node.Status.Allocatable)
	}
	if field == nil {
		return "", nil
	}
	switch field.FieldPath {
	case "spec.nodeName":
		return s.Pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return s.Pod.Spec.ServiceAccountName, nil
	case "status.hostIP", "status.hostIPs":
		return s.Pod.Status.HostIP, nil
	case "status.podIP", "status.podIPs":
		return s.Pod.Status.PodIP, nil
	}
	return fieldpath.ExtractFieldPathAsString(s.Pod, field.FieldPath)
}

// configMap returns an empty one for one that is optional and missing, and so does secret.
func (s Source) configMap(ctx context.Context, name string, optional *bool) (*corev1.ConfigMap, error) {
	found, err := s.Client.CoreV1().ConfigMaps(s.Pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return &corev1.ConfigMap{}, unlessOptional(err, optional)
	}
	return found, nil
}

func (s Source) secret(ctx context.Context, name string, optional *bool) (*corev1.Secret, error) {
	found, err := s.Client.CoreV1().Secrets(s.Pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return &corev1.Secret{}, unlessOptional(err, optional)
	}
	return found, nil
}

func (s Source) configMapData(ctx context.Context, name string, optional *bool) (map[string]string, error) {
	found, err := s.configMap(ctx, name, optional)
	data := asText(found.BinaryData)
	maps.Copy(data, found.Data)
	return data, err
}

func (s Source) secretData(ctx context.Context, name string, optional *bool) (map[string]string, error) {
	found, err := s.secret(ctx, name, optional)
	return asText(found.Data), err
}

func asText(data map[string][]byte) map[string]string {
	text := map[string]string{}
	for key, value := range data {
		text[key] = string(value)
	}
	return text
}

func unlessOptional(err error, optional *bool) error {
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		return nil
	}
	return err
}
