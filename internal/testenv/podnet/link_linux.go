package podnet

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync/atomic"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
)

// Route makes this network namespace the pods' router. Every address but a pod's must lead to the namespace itself.
func Route() error {
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	return errors.Join(netlink.AddrAdd(loopback, &netlink.Addr{IPNet: only(Gateway)}), os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0))
}

func only(address netip.Addr) *net.IPNet { return netlink.NewIPNet(address.AsSlice()) }

var links atomic.Int32

// Connect gives a sandbox an interface with an address. The interface ends with the sandbox, and disconnect takes the address away before that.
func Connect(sandbox *launcher.Sandbox, address netip.Addr) (disconnect func(), _ error) {
	// If both ends had one index, the kernel could take a second to see that the link is up.
	index := 100 + int(links.Add(1))
	link := &netlink.Veth{
		LinkAttrs: netlink.LinkAttrs{Name: fmt.Sprint("pod", index), Index: index, Flags: net.FlagUp, TxQLen: -1},
		PeerName:  "eth0", PeerNamespace: netlink.NsFd(sandbox.Network().Fd()), PeerTxQLen: -1,
	}
	if err := netlink.LinkAdd(link); err != nil {
		return nil, fmt.Errorf("making a veth pair: %w", err)
	}
	if err := sandbox.Do(func() error { return configure(address) }); err != nil {
		return nil, err
	}
	toPod := &netlink.Route{LinkIndex: index, Dst: only(address), Src: Gateway.AsSlice(), Scope: netlink.SCOPE_LINK, Table: unix.RT_TABLE_LOCAL}
	return func() { _ = netlink.RouteDel(toPod) }, netlink.RouteAdd(toPod)
}

func configure(address netip.Addr) error {
	loopback, loopbackErr := netlink.LinkByName("lo")
	link, linkErr := netlink.LinkByName("eth0")
	if err := errors.Join(loopbackErr, linkErr); err != nil {
		return err
	}
	return errors.Join(
		netlink.LinkSetUp(loopback), netlink.LinkSetUp(link), netlink.AddrAdd(link, &netlink.Addr{IPNet: only(address)}),
		netlink.RouteAdd(&netlink.Route{LinkIndex: link.Attrs().Index, Gw: Gateway.AsSlice(), Flags: int(netlink.FLAG_ONLINK)}),
		os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0), // as under containerd
	)
}
