package projection

import (
	"context"
	"maps"
	"os"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/volume/configmap"
	"k8s.io/kubernetes/pkg/volume/secret"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"
	"k8s.io/utils/ptr"
)

// Files are those of one volume, by their paths in it.
type Files map[string]volumeutil.FileProjection

// AsProjected describes a volume as a projected one. It is nil for a kind that has no content of its own.
func AsProjected(volume corev1.Volume) *corev1.ProjectedVolumeSource {
	one := func(mode *int32, source corev1.VolumeProjection) *corev1.ProjectedVolumeSource {
		return &corev1.ProjectedVolumeSource{DefaultMode: mode, Sources: []corev1.VolumeProjection{source}}
	}
	if from := volume.ConfigMap; from != nil {
		return one(from.DefaultMode, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: from.LocalObjectReference, Items: from.Items, Optional: from.Optional,
		}})
	}
	if from := volume.Secret; from != nil {
		return one(from.DefaultMode, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: from.SecretName}, Items: from.Items, Optional: from.Optional,
		}})
	}
	if from := volume.DownwardAPI; from != nil {
		return one(from.DefaultMode, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: from.Items}})
	}
	return volume.Projected
}

// Files returns what a volume has now.
func (s Source) Files(ctx context.Context, volume corev1.Volume) (Files, error) {
	all, projected := Files{}, AsProjected(volume)
	if projected == nil {
		return all, nil
	}
	for _, source := range projected.Sources {
		files, err := s.project(ctx, source, ptr.Deref(projected.DefaultMode, corev1.ProjectedVolumeSourceDefaultMode))
		if err != nil {
			return nil, err
		}
		maps.Copy(all, files)
	}
	return all, nil
}

func (s Source) project(ctx context.Context, source corev1.VolumeProjection, mode int32) (Files, error) {
	files := Files{}
	switch {
	case source.ConfigMap != nil:
		found, err := s.configMap(ctx, source.ConfigMap.Name, source.ConfigMap.Optional)
		if err != nil {
			return nil, err
		}
		return configmap.MakePayload(source.ConfigMap.Items, found, &mode, nil, ptr.Deref(source.ConfigMap.Optional, false))
	case source.Secret != nil:
		found, err := s.secret(ctx, source.Secret.Name, source.Secret.Optional)
		if err != nil {
			return nil, err
		}
		return secret.MakePayload(source.Secret.Items, found, &mode, nil, ptr.Deref(source.Secret.Optional, false))
	case source.ServiceAccountToken != nil:
		token, err := s.token(ctx, source.ServiceAccountToken.Audience)
		return Files{source.ServiceAccountToken.Path: {Data: []byte(token), Mode: mode}}, err
	case source.DownwardAPI != nil:
		for _, item := range source.DownwardAPI.Items {
			value, err := s.downward("", item.FieldRef, item.ResourceFieldRef)
			if err != nil {
				return nil, err
			}
			files[filepath.Clean(item.Path)] = volumeutil.FileProjection{Data: []byte(value), Mode: ptr.Deref(item.Mode, mode)}
		}
	}
	return files, nil
}

// token returns a token of the pod's ServiceAccount that is valid for longer than any run.
func (s Source) token(ctx context.Context, audience string) (string, error) {
	const month = 30 * 24 * 60 * 60
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](month)}}
	if audience != "" {
		request.Spec.Audiences = []string{audience}
	}
	granted, err := s.Client.CoreV1().ServiceAccounts(s.Pod.Namespace).CreateToken(ctx, s.Pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return granted.Status.Token, nil
}

// Write replaces all files of a folder in one step, as a kubelet does.
func (f Files) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	writer, err := volumeutil.NewAtomicWriter(dir, "seatrial")
	if err != nil {
		return err
	}
	return writer.Write(f, nil)
}
