package supervisor

import (
	"net"
	"os"
	"syscall"
)

// sendFile sends one byte, and with it the file unless that is nil.
func sendFile(socket int, file *os.File) error {
	var rights []byte
	if file != nil {
		rights = syscall.UnixRights(int(file.Fd()))
	}
	return syscall.Sendmsg(socket, []byte{0}, rights, nil, 0)
}

// receiveFile returns what sendFile sent, ready for Go's poller.
func receiveFile(conn *net.UnixConn) (*os.File, error) {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil || n == 0 {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:n])
	if err != nil {
		return nil, err
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	err = syscall.SetNonblock(fds[0], true)
	return os.NewFile(uintptr(fds[0]), "listener"), err
}
