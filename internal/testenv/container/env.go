package container

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/api/v1/resource"
	"k8s.io/kubernetes/pkg/fieldpath"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
	"k8s.io/utils/ptr"
)

func (c *Container) environment(ctx context.Context) (map[string]string, error) {
	// With its small heap, a Go operator would spend a fifth of its time collecting garbage.
	env := map[string]string{"HOSTNAME": c.hostname(), "GOGC": "400"}
	for _, from := range c.container.EnvFrom {
		var data map[string][]byte
		var err error
		if ref := from.ConfigMapRef; ref != nil {
			data, err = c.configMap(ctx, ref.Name, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			data, err = c.secret(ctx, ref.Name, ref.Optional)
		}
		if err != nil {
			return nil, fmt.Errorf("envFrom: %w", err)
		}
		for name, value := range data {
			env[from.Prefix+name] = string(value)
		}
	}
	for _, variable := range c.container.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = expansion.Expand(variable.Value, expansion.MappingFuncFor(env))
			continue
		}
		value, found, err := c.valueFrom(ctx, variable.ValueFrom)
		if err != nil {
			return nil, fmt.Errorf("env %s: %w", variable.Name, err)
		}
		if found {
			env[variable.Name] = value
		}
	}
	return env, nil
}

func (c *Container) valueFrom(ctx context.Context, from *corev1.EnvVarSource) (value string, found bool, err error) {
	var data map[string][]byte
	var key string
	var optional *bool
	switch {
	case from.ConfigMapKeyRef != nil:
		key, optional = from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional
		data, err = c.configMap(ctx, from.ConfigMapKeyRef.Name, optional)
	case from.SecretKeyRef != nil:
		key, optional = from.SecretKeyRef.Key, from.SecretKeyRef.Optional
		data, err = c.secret(ctx, from.SecretKeyRef.Name, optional)
	default:
		value, err = c.downward(from.FieldRef, from.ResourceFieldRef)
		return value, true, err
	}
	content, found := data[key]
	if err == nil && !found && !ptr.Deref(optional, false) {
		err = fmt.Errorf("its source has no key %q", key)
	}
	return string(content), found, err
}

func (c *Container) downward(field *corev1.ObjectFieldSelector, limit *corev1.ResourceFieldSelector) (string, error) {
	if limit != nil {
		return resource.ExtractResourceValueByContainerNameAndNodeAllocatable(limit, c.pod, cmp.Or(limit.ContainerName, c.container.Name), c.node.Status.Allocatable)
	}
	if field == nil {
		return "", nil
	}
	switch field.FieldPath {
	case "spec.nodeName":
		return c.pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return c.pod.Spec.ServiceAccountName, nil
	case "status.hostIP", "status.hostIPs":
		return c.pod.Status.HostIP, nil
	case "status.podIP", "status.podIPs":
		return "127.0.0.1", nil // an address that the process can bind, isolated or not
	}
	return fieldpath.ExtractFieldPathAsString(c.pod, field.FieldPath)
}

func (c *Container) configMap(ctx context.Context, name string, optional *bool) (map[string][]byte, error) {
	source, err := c.client.CoreV1().ConfigMaps(c.pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	data := map[string][]byte{}
	for key, value := range source.Data {
		data[key] = []byte(value)
	}
	for key, value := range source.BinaryData {
		data[key] = value
	}
	return data, nil
}

func (c *Container) secret(ctx context.Context, name string, optional *bool) (map[string][]byte, error) {
	source, err := c.client.CoreV1().Secrets(c.pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	return source.Data, nil
}

func unlessOptional(err error, optional *bool) error {
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		return nil
	}
	return err
}
