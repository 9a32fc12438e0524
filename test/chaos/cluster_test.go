package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/deploy/postgres"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/system"
)

// cluster is Postgres, three NATS nodes on the shipped configuration, two
// dispatchers and two executors, each a process of its own.
type cluster struct {
	dir                          string
	postgres                     *postgres.Server
	nats, dispatchers, executors []*system.Process
	natsStores, apiAddresses     []string
	// asExecutor reaches NATS as an executor does.
	asExecutor wire.ConnectConfig
}

func startCluster(t *testing.T) *cluster {
	// Unlike t.TempDir, it is kept after a failure.
	dir, err := os.MkdirTemp("", "petri-chaos-")
	require.NoError(t, err)
	c := &cluster{dir: dir}
	t.Cleanup(func() { c.stop(t) })
	petri := filepath.Join(dir, "petri")
	require.NoError(t, system.Build(petri, system.Petri))
	c.postgres, err = postgres.Start(t.Context(), postgres.Config{Dir: filepath.Join(dir, "postgres")})
	require.NoError(t, err)
	c.startNATS(t)

	as := func(role string) []string {
		return []string{
			"PETRI_NATS=" + c.asExecutor.URL, "PETRI_NATS_CA=" + c.asExecutor.CAFile,
			"PETRI_NATS_USER=" + role, "PETRI_NATS_PASSWORD=" + role + "pass",
		}
	}
	for i := range 2 {
		c.apiAddresses = append(c.apiAddresses, system.FreeAddress())
		c.dispatchers = append(c.dispatchers, c.start(t, fmt.Sprint("dispatcher-", i), as("dispatcher"),
			petri, "dispatcher", "--postgres", c.postgres.URL(), "--listen", c.apiAddresses[i]))
		c.executors = append(c.executors, c.start(t, fmt.Sprint("executor-", i), as("executor"),
			petri, "executor", "--cache-dir", cases.CacheDir(t), "--slots", "2", "--nats-server-name", "nats"))
	}
	return c
}

func (c *cluster) startNATS(t *testing.T) {
	server := filepath.Join(c.dir, "nats-server")
	require.NoError(t, system.Build(server, "github.com/nats-io/nats-server/v2"))
	cert, key, err := system.WriteCertificate(c.dir)
	require.NoError(t, err)

	var listen, peerListen, urls, routes []string
	for i := range 3 {
		listen, peerListen = append(listen, system.FreeAddress()), append(peerListen, system.FreeAddress())
		urls, routes = append(urls, "tls://"+listen[i]), append(routes, `"nats://route:routepass@`+peerListen[i]+`"`)
	}
	for i := range 3 {
		name := fmt.Sprint("nats-", i)
		c.natsStores = append(c.natsStores, filepath.Join(c.dir, name))
		c.nats = append(c.nats, c.start(t, name, []string{
			"NATS_NAME=" + name, "NATS_LISTEN=" + listen[i], "NATS_CLUSTER_LISTEN=" + peerListen[i],
			"NATS_ROUTES=[" + strings.Join(routes, ",") + "]", "NATS_STORE=" + c.natsStores[i],
			"NATS_CERT=" + cert, "NATS_KEY=" + key, "NATS_CA=" + cert, "NATS_ROUTE_PASSWORD=routepass",
			"NATS_DISPATCHER_PASSWORD=dispatcherpass", "NATS_EXECUTOR_PASSWORD=executorpass",
		}, server, "--config", system.Path("deploy", "nats", "cluster.conf")))
	}
	c.asExecutor = wire.ConnectConfig{URL: strings.Join(urls, ","), User: "executor", Password: "executorpass", CAFile: cert}
	c.connectAsExecutor(t).Close()
}

func (c *cluster) connectAsExecutor(t *testing.T) (link *wire.Link) {
	require.NoError(t, system.Await(t.Context(), func() (err error) {
		link, err = wire.Connect(wire.RoleExecutor, c.asExecutor)
		return err
	}))
	return link
}

func (c *cluster) start(t *testing.T, name string, env []string, argv ...string) *system.Process {
	process := &system.Process{Argv: argv, Env: env, LogFile: filepath.Join(c.dir, name+".log")}
	require.NoError(t, process.Start())
	return process
}

func (c *cluster) processes() []*system.Process {
	return slices.Concat(c.dispatchers, c.executors, c.nats)
}

func (c *cluster) stop(t *testing.T) {
	for _, process := range c.processes() {
		process.Kill()
	}
	if c.postgres != nil {
		c.postgres.Stop()
	}
	if t.Failed() {
		t.Logf("the logs and the database are kept in %s", c.dir)
		return
	}
	require.NoError(t, os.RemoveAll(c.dir))
}

// newTenant returns a new tenant's client, which reaches the dispatchers as
// through a load balancer.
func (c *cluster) newTenant(t *testing.T, name string) *client.Client {
	db, err := store.Open(t.Context(), c.postgres.URL())
	require.NoError(t, err)
	defer db.Close()
	tenant, err := db.CreateTenant(t.Context(), name)
	require.NoError(t, err)
	key, err := db.CreateKey(t.Context(), tenant.ID, store.KeySpec{})
	require.NoError(t, err)

	petri := client.New("http://"+c.apiAddresses[0], key.Secret)
	petri.RetryFor = 3 * time.Minute
	petri.HTTP.Transport = &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, c.apiAddresses[rand.IntN(len(c.apiAddresses))])
	}}
	require.NoError(t, system.Await(t.Context(), func() error {
		list, err := petri.Runtimes(t.Context())
		if err == nil && list.Executors < len(c.executors) {
			err = fmt.Errorf("only %d executors are up", list.Executors)
		}
		return err
	}))
	return petri
}
