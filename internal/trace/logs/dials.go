package logs

import (
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/trace"
)

var (
	dialError     = regexp.MustCompile(`(?i)dial (tcp|udp)|no such host|connection refused|i/o timeout|no route to host|network is unreachable|lookup \S+( on \S+)?:|name or service not known`)
	dialedAddress = regexp.MustCompile(`(?:dial (?:tcp|udp)[46]?:? (?:lookup )?|lookup )([\w.\-\[\]:]*[\w\]])`)
	noAddress     = regexp.MustCompile(`dial (tcp|udp) :\d`)
)

// DialLines are the lines that tell of a failed dial.
func DialLines(steps ...trace.Step) []string {
	// Beside live pods such a line mostly tells of one that was away for a moment.
	return matching(dialError, slices.DeleteFunc(slices.Clone(steps), func(step trace.Step) bool { return step.Live }))
}

// DialsNoAddress reports whether a line tells of a dial to a pod that was too new to have an address.
func DialsNoAddress(line string) bool { return noAddress.MatchString(line) }

// Dials are the addresses that the operator failed to reach, with failed execs among them.
// Outside a network namespace they are known only from its log.
func Dials(steps ...trace.Step) (addresses []string) {
	for _, step := range steps {
		for _, address := range step.Dials {
			addresses = append(addresses, withPort(address, step.Log))
		}
		for _, r := range step.Requests {
			if !step.Live && r.Resource == "pods" && r.Code >= http.StatusInternalServerError && slices.Contains([]string{"exec", "portforward", "proxy"}, r.Subresource) {
				addresses = append(addresses, "its pods by "+r.Subresource)
			}
		}
	}
	if len(addresses) == 0 {
		for _, line := range DialLines(steps...) {
			if match := dialedAddress.FindStringSubmatch(line); match != nil {
				addresses = append(addresses, match[1])
			}
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// withPort completes a host name from the log, since a DNS query has no port.
func withPort(host string, log []string) string {
	for _, line := range log {
		if _, rest, found := strings.Cut(line, host+":"); found {
			if port := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]; port != "" {
				return host + ":" + port
			}
		}
	}
	return host
}

// AddressInWords leaves out the IP of a pod, which differs in each case.
func AddressInWords(address string) string {
	if dialed, err := netip.ParseAddrPort(address); err == nil && trace.PodRange.Contains(dialed.Addr()) {
		return fmt.Sprint("a pod, on port ", dialed.Port())
	}
	return address
}
