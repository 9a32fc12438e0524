// Package broker embeds a NATS server with JetStream. It listens on loopback,
// and admits only the two users whose passwords it generates.
package broker

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"
)

const host = "127.0.0.1"

// Server is an embedded NATS server. Its URLs stay the same when it is stopped
// and started again.
type Server struct {
	dir                  string
	log                  zerolog.Logger
	port                 int
	dispatcher, executor *url.Userinfo
	running              *server.Server
}

// New makes a server that keeps its streams in dir.
func New(dir string, log zerolog.Logger) *Server {
	return &Server{
		dir: dir, log: log, port: server.RANDOM_PORT,
		dispatcher: url.UserPassword("dispatcher", rand.Text()),
		executor:   url.UserPassword("executor", rand.Text()),
	}
}

// Start returns once the server takes connections.
func (s *Server) Start() error {
	running, err := server.NewServer(&server.Options{
		ServerName: "petri", Host: host, Port: s.port, NoSigs: true,
		JetStream: true, StoreDir: s.dir, DisableJetStreamBanner: true,
		Users: []*server.User{user(s.dispatcher, nil), user(s.executor, ExecutorPermissions())},
	})
	if err != nil {
		return fmt.Errorf("start NATS: %w", err)
	}
	log := &serverLog{log: s.log, fatal: make(chan error, 1)}
	running.SetLogger(log, false, false)
	running.Start()
	select {
	case err = <-log.fatal:
	default:
		if !running.ReadyForConnections(time.Minute) {
			err = errors.New("it takes no connections")
		}
	}
	if err != nil {
		running.Shutdown()
		return fmt.Errorf("start NATS: %w", err)
	}
	s.running, s.port = running, running.Addr().(*net.TCPAddr).Port
	return nil
}

// Stop waits for the server to shut down. It may be called again.
func (s *Server) Stop() {
	s.running.Shutdown()
	s.running.WaitForShutdown()
}

// InProcessConn connects with no socket, which makes Server a nats.InProcessConnProvider.
func (s *Server) InProcessConn() (net.Conn, error) { return s.running.InProcessConn() }

// Dir is where the server keeps its streams.
func (s *Server) Dir() string { return s.dir }

// DispatcherURL connects with every permission. It holds the password.
func (s *Server) DispatcherURL() string { return s.url(s.dispatcher) }

// ExecutorURL connects with [ExecutorPermissions]. It holds the password.
func (s *Server) ExecutorURL() string { return s.url(s.executor) }

func (s *Server) url(user *url.Userinfo) string {
	return fmt.Sprintf("nats://%s@%s:%d", user, host, s.port)
}

func user(info *url.Userinfo, permissions *server.Permissions) *server.User {
	password, _ := info.Password()
	return &server.User{Username: info.Username(), Password: password, Permissions: permissions}
}
