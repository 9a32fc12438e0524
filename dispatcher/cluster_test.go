package dispatcher_test

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/test/stack"
)

// startCluster starts three nodes that require TLS and give each role its least permissions.
func startCluster(t *testing.T) ([]*server.Server, map[wire.Role]wire.ConnectConfig) {
	certified := httptest.NewTLSServer(nil) // for its loopback certificate
	certified.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	user := func(role wire.Role, allowed wire.Permissions) *server.User {
		return &server.User{Username: string(role), Password: "secret", Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Allow: allowed.Publish}, Subscribe: &server.SubjectPermission{Allow: allowed.Subscribe},
		}}
	}

	// JetStream wants a route even on the first node, so the port is chosen ahead.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	seedPort := listener.Addr().(*net.TCPAddr).Port
	require.NoError(t, listener.Close())
	var nodes []*server.Server
	var urls []string
	for i, port := range []int{seedPort, server.RANDOM_PORT, server.RANDOM_PORT} {
		node, err := server.NewServer(&server.Options{
			ServerName: fmt.Sprint("node", i), Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true,
			JetStream: true, StoreDir: t.TempDir(), TLSConfig: certified.TLS.Clone(), TLSTimeout: 30,
			Cluster: server.ClusterOpts{Name: "petri", Host: "127.0.0.1", Port: port},
			Routes:  server.RoutesFromStr(fmt.Sprint("nats://127.0.0.1:", seedPort)),
			Users:   []*server.User{user(wire.RoleDispatcher, wire.DispatcherPermissions()), user(wire.RoleExecutor, wire.ExecutorPermissions())},
		})
		require.NoError(t, err)
		node.Start()
		t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
		require.True(t, node.ReadyForConnections(stack.Patience))
		nodes, urls = append(nodes, node), append(urls, node.ClientURL())
	}
	links := map[wire.Role]wire.ConnectConfig{}
	for _, role := range []wire.Role{wire.RoleDispatcher, wire.RoleExecutor} {
		links[role] = wire.ConnectConfig{URL: strings.Join(urls, ","), User: string(role), Password: "secret", CAFile: caFile}
	}
	return nodes, links
}

func TestAClusterWithTLSOutlivesTheStreamsLeader(t *testing.T) {
	t.Parallel()
	nodes, links := startCluster(t)
	s := stack.New(t, stack.Options{Links: links})
	first, second := s.Dispatcher(dispatcher.Config{}), s.Dispatcher(dispatcher.Config{})
	s.Executor(executor.Config{})
	s.Executor(executor.Config{})
	first.AwaitExecutors(2)
	second.AwaitExecutors(2)
	c := first.Caller(s.Tenant("default"))
	c.Push("echo", stack.Echo())
	large := stack.Item(`"` + strings.Repeat("x", 3<<20) + `"`)
	envelopes := c.SubmitAndWait(large).Results
	assert.Equal(t, large.Data, envelopes[0].Output)

	// A stream that is created before every node has joined starts with one replica.
	require.Eventually(t, func() bool {
		_, err := first.Link.JetStream.UpdateStream(t.Context(), wire.StreamConfig(1))
		return err == nil
	}, stack.Patience, 50*time.Millisecond)
	var stream jetstream.Stream
	require.Eventually(t, func() bool {
		var err error
		if stream, err = first.Link.JetStream.Stream(t.Context(), wire.StreamName); err != nil {
			return false
		}
		followers := stream.CachedInfo().Cluster.Replicas
		return stream.CachedInfo().Config.Replicas == 3 && len(followers) == 2 && followers[0].Current && followers[1].Current
	}, stack.Patience, 50*time.Millisecond)
	batch := submitUnderWay(c)
	for _, node := range nodes {
		if node.Name() == stream.CachedInfo().Cluster.Leader {
			node.Shutdown()
		}
	}
	c = second.Caller(c.Tenant)
	after := c.Submit(stack.Numbers(3000)...)
	c.RequireBilled(append(append(envelopes, c.RequireNumbers(batch)...), c.RequireNumbers(after)...))
}
