package pool

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

func namespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: 0, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: 0, HostID: os.Getegid(), Size: 1}},
	}
}

// namespaceAdvice says how to enable user namespaces on this system.
func namespaceAdvice() string {
	for _, setting := range []struct{ name, denies, allows string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "15000"},
	} {
		if readLine("/proc/sys/"+strings.Replace(setting.name, ".", "/", 1)) == setting.denies {
			return "run: sudo sysctl -w " + setting.name + "=" + setting.allows
		}
	}
	return "allow unprivileged user namespaces; in a container, start it with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined"
}

var memAvailable = regexp.MustCompile(`MemAvailable:\s+(\d+) kB`)

// availableMemory counts all of a container's limit, since most of what it uses at first is cache.
func availableMemory() int64 { return memoryBeside(0) }

// freeMemory counts none of that cache.
func freeMemory() int64 {
	used, _ := strconv.ParseInt(readLine("/sys/fs/cgroup/memory.current"), 10, 64)
	return memoryBeside(used)
}

func memoryBeside(usedInContainer int64) int64 {
	available := int64(math.MaxInt32) << 10
	if match := memAvailable.FindStringSubmatch(readLine("/proc/meminfo")); match != nil {
		kilobytes, _ := strconv.ParseInt(match[1], 10, 64)
		available = kilobytes << 10
	}
	if limit, err := strconv.ParseInt(readLine("/sys/fs/cgroup/memory.max"), 10, 64); err == nil {
		available = min(available, limit-usedInContainer)
	}
	return available
}

func readLine(file string) string {
	content, _ := os.ReadFile(file)
	return strings.TrimSpace(string(content))
}
