package memstore

import (
	"context"
	"net"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/version"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// ServeEtcd answers the API server's allocator of node ports, which dials etcd itself and has no hook for another store.
// It knows the two requests that the allocator sends: the read of one key, and a write if that key is unchanged.
func (db *DB) ServeEtcd(listener net.Listener) error {
	server := grpc.NewServer()
	pb.RegisterKVServer(server, kvServer{table: db.table("etcd")})
	pb.RegisterMaintenanceServer(server, statusServer{})
	return server.Serve(listener)
}

// A statusServer answers the question that each new client asks until it is answered.
type statusServer struct {
	pb.UnimplementedMaintenanceServer
}

func (statusServer) Status(context.Context, *pb.StatusRequest) (*pb.StatusResponse, error) {
	return &pb.StatusResponse{Version: version.Version}, nil
}

type kvServer struct {
	pb.UnimplementedKVServer
	table *table
}

var errNotServed = status.Error(codes.Unimplemented, "only single keys are read, and written if they are unchanged")

func (s kvServer) Range(_ context.Context, request *pb.RangeRequest) (*pb.RangeResponse, error) {
	if len(request.RangeEnd) > 0 {
		return nil, errNotServed
	}
	return s.read(request.Key), nil
}

func (s kvServer) read(key []byte) *pb.RangeResponse {
	e, revision := s.table.get(string(key))
	response := &pb.RangeResponse{Header: &pb.ResponseHeader{Revision: int64(revision)}}
	if e != nil {
		response.Kvs, response.Count = []*mvccpb.KeyValue{{Key: key, Value: e.data, ModRevision: int64(e.revision)}}, 1
	}
	return response
}

func (s kvServer) Txn(_ context.Context, request *pb.TxnRequest) (*pb.TxnResponse, error) {
	if len(request.Compare) != 1 || len(request.Success) != 1 || request.Success[0].GetRequestPut() == nil {
		return nil, errNotServed
	}
	put, expected := request.Success[0].GetRequestPut(), uint64(request.Compare[0].GetModRevision())
	key := string(put.Key)
	if before, _ := s.table.get(key); before == nil && expected == 0 || before != nil && before.revision == expected {
		if revision := s.table.swap(key, before, &entry{key: key, data: put.Value}); revision != 0 {
			return &pb.TxnResponse{Header: &pb.ResponseHeader{Revision: int64(revision)}, Succeeded: true}, nil
		}
	}
	current := s.read(put.Key)
	return &pb.TxnResponse{Header: current.Header, Responses: []*pb.ResponseOp{{Response: &pb.ResponseOp_ResponseRange{ResponseRange: current}}}}, nil
}
