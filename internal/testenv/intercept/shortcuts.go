package intercept

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
)

// Shortcuts save work that most operators cannot tell from the real thing. The zero value takes none.
type Shortcuts struct {
	// FastForward changes each new object before it is stored. With it, a pod that a workload's controller
	// deletes is gone at once, and a write that changed nothing before is answered from a cache.
	FastForward func(context.Context, runtime.Object)
	// NoManagedFields stores new objects without them, so that the API server tracks no owners of their fields.
	NoManagedFields bool
}

// SetShortcuts replaces the current ones.
func (ic *Interceptor) SetShortcuts(shortcuts Shortcuts) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if ic.shortcuts, ic.noopWrites = shortcuts, nil; shortcuts.FastForward != nil {
		ic.noopWrites = map[requestDigest]noopWrite{}
	}
}

func (ic *Interceptor) currentShortcuts() Shortcuts {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	return ic.shortcuts
}

// IsFastForwarding reports whether [Shortcuts.FastForward] is set.
func (ic *Interceptor) IsFastForwarding() bool { return ic.currentShortcuts().FastForward != nil }

// OperatorApplies reports whether the operator has ever used server-side apply, which needs managedFields.
func (ic *Interceptor) OperatorApplies() bool {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	return ic.operatorApplies
}

func (ic *Interceptor) noteApply() {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.operatorApplies = true
}
