package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/seatrial/seatrial/internal/testenv/live"
)

// AddLive gives the kubelet a second runtime, before the informers start. While that is on, it runs every pod but the simulated ones.
func (k *Kubelet) AddLive(ctx context.Context, factory informers.SharedInformerFactory, options live.Options, isSimulated func(*corev1.Pod) bool) (_ *live.Runtime, err error) {
	k.isSimulated = isSimulated
	k.live, err = live.New(ctx, options, live.Kubelet{
		Client: k.client, Informers: factory, Events: k.events, NextAddress: k.Addresses.Next, Changed: func(pod *corev1.Pod) { k.pods.Enqueue(pod) },
	})
	return k.live, err
}

// IsLive reports whether a pod runs its images.
func (k *Kubelet) IsLive(pod *corev1.Pod) bool {
	return k.live != nil && k.live.IsOn() && !k.isSimulated(pod)
}

func (k *Kubelet) runtimeOf(pod *corev1.Pod) Runtime {
	if k.IsLive(pod) {
		return k.live
	}
	return k.runtime
}

// terminateLive keeps a pod's status true while its containers stop. The pod has ended once that shows a terminal phase.
func (k *Kubelet) terminateLive(ctx context.Context, pod *corev1.Pod) error {
	before, ended := pod.Status.DeepCopy(), k.live.Terminate(pod)
	if k.live.Observe(ctx, pod); ended {
		stopContainers(pod, k.live)
	} else {
		setConditions(pod, before)
	}
	if !podutil.IsPodTerminal(pod) && equality.Semantic.DeepEqual(before, &pod.Status) {
		return nil
	}
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// isPastDeadline has a pod synced again when its activeDeadlineSeconds are over, if they are not yet.
func (k *Kubelet) isPastDeadline(pod *corev1.Pod) bool {
	if pod.Spec.ActiveDeadlineSeconds == nil || pod.Status.StartTime == nil {
		return false
	}
	left := time.Until(pod.Status.StartTime.Add(time.Duration(*pod.Spec.ActiveDeadlineSeconds) * time.Second))
	if left > 0 {
		time.AfterFunc(left, func() { k.pods.Enqueue(pod) })
	}
	return left <= 0
}

func (k *Kubelet) endLate(ctx context.Context, pod *corev1.Pod) error {
	k.live.Halt(pod)
	k.live.Observe(ctx, pod)
	stopContainers(pod, k.live)
	pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
