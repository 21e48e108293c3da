package compare

import (
	"fmt"
	"strconv"
	"strings"
)

// fallbackKeys serve where no schema declares keys: in atomic lists such as tolerations and
// an Ingress's rules, and in embedded files. By index, one inserted item would change all after it.
var fallbackKeys = []string{"name", "key", "host", "path", "topologyKey", "type"}

// identify returns the key of a list item, and the value to store under that key.
func identify(item any, declared []string, index int) (key string, content any) {
	switch item := item.(type) {
	case map[string]any:
		if key := objectKey(item, declared); key != "" {
			return key, item
		}
	case line:
		return item.key, item.value
	case string:
		if flag, value, found := strings.Cut(item, "="); found && strings.HasPrefix(flag, "-") {
			return flag, value
		}
		if len(item) <= 80 && !strings.Contains(item, "\n") {
			return strconv.Quote(maskVolatile(item)), item
		}
	case int64, float64, bool:
		return fmt.Sprint(item), item
	}
	return strconv.Itoa(index), item
}

// objectKey is like port=80 or kind=Secret,name=login. It is empty if nothing identifies the item.
func objectKey(item map[string]any, declared []string) string {
	var pairs []string
	for _, name := range declared {
		if value, has := item[name]; has && name != "uid" { // an owner's UID differs from run to run
			pairs = append(pairs, name+"="+maskVolatile(fmt.Sprint(value)))
		}
	}
	if len(pairs) > 0 {
		return strings.Join(pairs, ",")
	}
	if metadata, ok := item["metadata"].(map[string]any); ok && metadata["name"] != nil {
		return fmt.Sprint("name=", metadata["name"])
	}
	for _, name := range fallbackKeys {
		if value, has := item[name]; has {
			return name + "=" + maskVolatile(fmt.Sprint(value))
		}
	}
	return ""
}
