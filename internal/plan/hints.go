package plan

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/seatrial/seatrial/internal/scenario"
)

// A hint recognises what a scalar is for, and knows values that make sense.
type hint struct {
	// name matches the parent's key and the scalar's in lower-case words, as in
	// "image/pull policy".
	name *regexp.Regexp
	// described, if set, must match the description as well.
	described *regexp.Regexp
	// values may hold the placeholders of examples.yaml.
	values []any
	// closed is true if the values are all that there are.
	closed bool
	// portsFrom, if set, asks for ports from there up, in place of values.
	portsFrom int64
}

func like(name string, values ...any) hint {
	return hint{name: regexp.MustCompile(name), values: values}
}

func oneOf(name string, values ...any) hint {
	h := like(name, values...)
	h.closed = true
	return h
}

func (h hint) saying(description string) hint {
	h.described = regexp.MustCompile("(?i)" + description)
	return h
}

func ports(name string, from int64) hint {
	return hint{name: regexp.MustCompile(name), portsFrom: from}
}

var (
	serviceTypes = []any{"NodePort", "LoadBalancer", "ClusterIP"}
	durations    = []any{"47s", "53s", "59s"}
	urls         = []any{"https://REF.example.com", "https://old-REF.example.com", "https://more-REF.example.com"}
)

// The first hint that matches wins.
var stringHints = []hint{
	oneOf(`\bpull policy$`, "IfNotPresent", "Always", "Never"),
	oneOf(`\bservice( (spec|config|template|options))?[ /]type$`, serviceTypes...),
	oneOf(`\btype$`, serviceTypes...).saying(`ClusterIP|NodePort`),
	oneOf(`\b(kind|type|mode)$`, "Deployment", "StatefulSet").saying(`deployment.*statefulset|statefulset.*deployment`),
	oneOf(`\btraffic policy$`, "Local", "Cluster"),
	oneOf(`\bdns policy$`, "Default", "ClusterFirstWithHostNet", "ClusterFirst"),
	oneOf(`\bip family policy$`, "PreferDualStack", "SingleStack"),
	oneOf(`\bpod management policy$`, "Parallel", "OrderedReady"),
	oneOf(`/when (deleted|scaled)$`, "Delete", "Retain"),
	oneOf(`\bpath type$`, "Prefix", "Exact", "ImplementationSpecific"),
	oneOf(`\baccess modes?$`, "ReadWriteOnce", "ReadWriteMany"),
	oneOf(`\bpriority class( name)?$`, "system-cluster-critical", "system-node-critical"),
	oneOf(`\bstorage[ /]class( name)?$`, scenario.OtherStorageClass, scenario.DefaultStorageClass),
	like(`\btopology key$`, "topology.kubernetes.io/zone", "kubernetes.io/hostname"),
	like(`\b(log|logs|logging)[ /]level$`, "debug", "error", "info"),
	like(`\b(log|logs|logging)[ /](format|encoding)$`, "json", "console"),
	like(`\b(secret|config ?map|service account|class|claim|issuer)s?([ /](name|ref))?$`, "REF", "old-REF", "more-REF"),
	like(`\bimage( name)?$`, "example.com/MARK:1.4.2", "example.com/MARK:1.3.9", "example.com/MARK:1.2.7"),
	like(`\bregistry$`, "MARK.example.com", "old-MARK.example.com"),
	like(`\bimage[ /](name|repo)$|\brepository$`, "example.com/MARK", "example.com/old-MARK"),
	like(`\bapi version$`, "v1"),
	like(`\b(tag|version)$`, "1.4.2", "1.3.9", "v1.4.2", "v1.3.9"),
	like(`\b(schedule|cron)$`, "17 3 * * *", "43 5 * * 1"),
	like(`\btime ?zone$`, "Europe/Lisbon", "Asia/Tokyo"),
	like(`\b(cidrs?|source ranges|subnets?)$`, "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"),
	like(`\b(ips?|ip address(es)?)$`, "192.0.2.41", "192.0.2.42", "192.0.2.43"),
	like(`\b(urls?|uris?|endpoints?)$`, urls...),
	like(`\b(domains?|hosts?|hostnames?|fqdn|dns|server)( names?)?$`, "MARK.example.com", "old-MARK.example.com", "more-MARK.example.com"),
	like(`\bemail$`, formatExamples["email"]...),
	like(`\bsub path$`, "MARK", "old-MARK"),
	like(`\b(paths?|dir|directory)$`, "/MARK", "/old-MARK", "/more-MARK"),
	like(`\b(timeout|interval|duration|period|ttl|delay|retention)$`, durations...),
	like(`limits?/cpu$|\bcpu limit$`, "2", "1500m"),
	like(`limits?/memory$|\bmemory limit$`, "3Gi", "2Gi"),
	like(`\bcpu( request)?$`, "130m", "110m"),
	like(`\bmemory( request)?$`, "192Mi", "160Mi"),
	like(`\b(storage|size|capacity|size limit)$`, "37Gi", "23Gi"),
	like(`\bport$`, "18431", "18432"),
	like(`\b(args|arguments|flags)$`, "--MARK=1", "--more-MARK=2", "--MARK=3"),
	like(``, durations...).saying(`\bduration\b`),
	like(``, urls...).saying(`\bURL\b`),
}

var numberHints = []hint{
	like(`(liveness|startup).*/success threshold$`, int64(1)),
	ports(`\bnode ports?$`, 30100),
	ports(`\bports?( number)?$`, 21000),
	like(`\b(unavailable|available|surge|partition)\b`, int64(2), int64(1), int64(3)),
	like(`\bmin (replicas|instances|size|count)$`, int64(2), int64(1)),
	like(`\bmax (replicas|instances)$`, int64(5), int64(4)),
	like(`\b(replicas?|instances|nodes|members|shards|servers|workers|replication factor)( count)?$|/((cluster )?size|count)$|\bnode count$`,
		int64(4), int64(2), int64(5), int64(3)),
	like(`\b(percent|percentage|utilization|weight)$`, int64(67), int64(43)),
	like(`\b(log level|verbosity)$`, int64(3), int64(2)),
	like(`\bdefault mode$`, int64(288), int64(256)),
}

// hintFor returns the zero hint if nothing is known of s.
func hintFor(s *schemaNode) hint {
	hints := numberHints
	if s.schema.Type == "string" || s.isQuantity() {
		hints = stringHints
	}
	owner := s
	if s.isEntry() {
		owner = s.parent
	}
	name := words(owner.parent.key) + "/" + words(s.key)
	for _, h := range hints {
		if h.name.MatchString(name) && (h.described == nil || h.described.MatchString(s.description())) {
			return h
		}
	}
	if s.isQuantity() {
		return hint{values: []any{"3Gi", "2Gi"}}
	}
	return hint{}
}

var (
	unitInPattern = regexp.MustCompile(`KMGTPE|[KMGT][])]?i`)
	amountName    = regexp.MustCompile(`\b(storage|memory|cpu|capacity|(disk|volume|heap) size|size limit)\b`)
)

// isQuantity goes by the pattern, or else by the name. A pattern applies only to
// strings, so the schema itself would accept a bare integer.
func (s *schemaNode) isQuantity() bool {
	pattern := s.limits().Pattern
	return s.schema.XIntOrString && (unitInPattern.MatchString(pattern) || pattern == "" && amountName.MatchString(words(s.key)))
}

func (g *generator) hinted(s *schemaNode) []any {
	h := hintFor(s)
	if listed := s.choices(); len(listed) > 0 && !h.closed && !s.inEmbeddedType() {
		return listed
	}
	if h.portsFrom != 0 {
		port := h.portsFrom + g.number(s)
		return []any{port, port + 1, port + 2}
	}
	values, _ := g.fillPlaceholders(s, h.values).([]any)
	if current, ok := s.in(g.sample).(string); ok && versionName.MatchString(s.key) {
		return append(laterVersions(current), values...)
	}
	return values
}

// words splits a key such as externalIPs into "external ips".
func words(key string) string {
	var b strings.Builder
	runes := []rune(strings.NewReplacer("_", " ", "-", " ").Replace(key))
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) {
			endsAcronym := i+2 < len(runes) && unicode.IsUpper(runes[i-1]) && unicode.IsLower(runes[i+1])
			if unicode.IsLower(runes[i-1]) || endsAcronym {
				b.WriteByte(' ')
			}
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
