package protocol

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Outside is what the user gives for the world beyond the cluster. Its keys are those of seatrial.yaml.
type Outside struct {
	Services  []Service  `json:"services,omitempty"`
	Observers []Observer `json:"observers,omitempty"`
}

// A UserCommand is a program with its arguments, and the folder that it runs in.
type UserCommand struct {
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty"`
}

// A Service answers for some hosts, with a command or with fixed replies.
type Service struct {
	Hosts []string `json:"hosts"`
	UserCommand
	Replies []FixedReply `json:"replies,omitempty"`
}

// A FixedReply answers the HTTP calls that it matches. Host and Path are patterns, and what is left out matches any.
type FixedReply struct {
	Host   string `json:"host,omitempty"`
	Method string `json:"method,omitempty"`
	Path   string `json:"path,omitempty"`
	Status int    `json:"status,omitempty"`
	// Body is sent as text if it is a string, and else as JSON.
	Body json.RawMessage `json:"body,omitempty"`
}

// An Observer prints outside state as JSON. With a selector, it runs in live pods and prints the application's.
type Observer struct {
	Name string `json:"name"`
	UserCommand
	InPods
}

// Pods is the host that stands for the address of every pod.
const Pods = "pods"

// A Host is one of [Service.Hosts].
type Host struct {
	// Name is a pattern for DNS names, an IPv4 address, or [Pods].
	Name string
	// Port is 0 for any.
	Port uint16
}

var hostForm = regexp.MustCompile(`^([\w*.-]+)(?::([1-9]\d*))?$`)

// ParseHost reads NAME or NAME:PORT.
func ParseHost(text string) (Host, error) {
	parts := hostForm.FindStringSubmatch(text)
	if parts == nil {
		return Host{}, fmt.Errorf("%q is no host; write a name such as api.example.com or *.default.svc, or %s, with no scheme and no path, and with :PORT if you like", text, Pods)
	}
	port, err := strconv.ParseUint("0"+parts[2], 10, 16)
	if err != nil {
		return Host{}, fmt.Errorf("%q has a port above 65535", text)
	}
	if address, _ := netip.ParseAddr(parts[1]); address.IsLoopback() || address.IsUnspecified() || parts[1] == "localhost" {
		return Host{}, fmt.Errorf("%q is the operator's own pod; point the operator at a name such as db.example.com, and list that", text)
	}
	return Host{ShortName(parts[1]), uint16(port)}, nil
}

// ShortName is the one of a Service's several DNS names that ends with its namespace.
func ShortName(name string) string {
	for _, suffix := range []string{".", ".cluster.local", ".svc"} {
		name = strings.TrimSuffix(strings.ToLower(name), suffix)
	}
	return name
}

// Names reports whether the host stands for a short name.
func (h Host) Names(name string) bool {
	matches, _ := path.Match(h.Name, name) // its only special character is the star
	return matches
}

// Executable finds the program as a shell in its folder would.
func (c UserCommand) Executable() (string, error) {
	name := c.Command[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(c.Dir, name)
	}
	return exec.LookPath(name)
}
