package scenario

// A Disruption happens to pods that are meant to keep running.
type Disruption string

// Each is done to the oldest such pod, or to the first by name if they are live, unless it says otherwise.
const (
	// Evict asks the Eviction API, which a disruption budget may refuse.
	Evict Disruption = "evict"
	// Crash ends its containers, which are then started again.
	Crash Disruption = "crash"
	// Fail ends it as a kubelet does that is short of memory. It stays, with the phase Failed.
	Fail Disruption = "fail"
	// NewAddress is a Crash after which it has another IP address, as when its node has restarted.
	NewAddress Disruption = "new-address"
	// DeleteAll deletes every one.
	DeleteAll Disruption = "delete-all"
	// DeleteHalf deletes every other one, in the order of their names: two of three, or one of each pair.
	DeleteHalf Disruption = "delete-half"
	// Drain cordons its node, and evicts the pods there.
	Drain Disruption = "drain"
	// Uncordon ends a Drain.
	Uncordon Disruption = "uncordon"
)

// Disruptions lists them all.
var Disruptions = []Disruption{Evict, Crash, Fail, NewAddress, DeleteAll, DeleteHalf, Drain, Uncordon}
