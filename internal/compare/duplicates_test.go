package compare

import (
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestSimilarNamesAndEqualKeysAreNotMixedUp(t *testing.T) {
	made := func(op func(*tracetest.Cluster)) State { return StateOf(tracetest.Run(scenario.Scenario{{}}, op)) }
	named := func(random string) State {
		return made(func(w *tracetest.Cluster) {
			w.Put("ConfigMap c-"+random, "data: {r: x}")
			w.Put("ConfigMap c-config", "data: {a: b}")
		})
	}
	ports := func(first, second string) State {
		return made(func(w *tracetest.Cluster) {
			w.Put("Service s", "spec: {ports: [{port: 53, protocol: ?}, {port: 53, protocol: ?}]}", first, second)
		})
	}
	noise := Noise{}.With(named("xxxxx"), named("zzzzz"))
	for name, edit := range map[string]Edit{
		"a fixed name beside a random one": {Before: named("bbbbb"), After: named("bbbbb"), Fresh: []State{named("wwwww"), named("vvvvv")}},
		"one port on two protocols":        {Before: ports("TCP", "UDP"), After: ports("TCP", "UDP"), Fresh: []State{ports("UDP", "TCP")}},
	} {
		if differences := noise.Differences(edit); len(differences) > 0 {
			t.Errorf("%s: %v", name, differences)
		}
	}
}
