package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/fixture"
	"github.com/petri-run/petri/test/system"
)

func TestRetentionDeletesBatchesAndKeepsUsage(t *testing.T) {
	t.Parallel()
	sh := start(t, system.NewServer(binary(t), t.TempDir(), cases.CacheDir(t), "--retention", "1s"))
	sh.ok("script", "push", "denied", sh.write("denied.js", `await fetch("http://denied.test/")`))
	batch := sh.piping("1").ok("submit", "denied").text()
	require.NoError(t, system.Await(t.Context(), func() error {
		if sh.ok("batch", "list").stdout+sh.ok("audit").stdout != "" {
			return errors.New("the batch or its audit entry is kept")
		}
		return nil
	}))
	sh.refuses("no such batch", "batch", "results", batch)
	require.Empty(t, sh.ok("failures").stdout)
	require.EqualValues(t, 1, decode[api.Usage](sh.ok("usage"))[0].Failed)
	require.Len(t, decode[api.Script](sh.ok("script", "list")), 1)
}

func TestTheRolesReachNATSWithCredentialsFilesAndClientCertificates(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cert, key, err := system.WriteCertificate(dir)
	require.NoError(t, err)
	url, database := startGuardedNATS(t, dir, cert, key), fixture.Database(t)
	noCertificate := []string{"PETRI_NATS=" + url, "PETRI_NATS_CA=" + cert, "PETRI_CACHE_DIR=" + cases.CacheDir(t)}
	env := append([]string{"PETRI_NATS_CERT=" + cert, "PETRI_NATS_KEY=" + key}, noCertificate...)

	sh := newShell(t, env...)
	sh.refuses("Authorization Violation", "executor")
	sh.refuses("no such file", "executor", "--nats-creds", "missing.creds")
	newShell(t, noCertificate...).refuses("certificate required", "executor", "--nats-creds", filepath.Join(dir, "executor.creds"))

	role := func(name string, flags ...string) *system.Process {
		argv := append([]string{binary(t), name, "--nats-creds", filepath.Join(dir, name+".creds")}, flags...)
		process := &system.Process{Argv: argv, Env: env, LogFile: filepath.Join(dir, name+".log")}
		require.NoError(t, process.Start())
		t.Cleanup(process.Kill)
		require.NoError(t, process.AwaitLog(t.Context(), `"version"`))
		return process
	}
	dispatcher := role("dispatcher", "--postgres", database, "--listen", "127.0.0.1:0")
	executor := role("executor")

	sh.ok("tenant", "create", "default", "--postgres", database)
	secret := decode[struct{ Secret string }](sh.ok("key", "create", "--postgres", database))[0].Secret
	sh = newShell(t, "PETRI_URL="+lastMatch(t, `"url":"(.*?)"`, dispatcher.Log()), "PETRI_API_KEY="+secret)
	require.NoError(t, dispatcher.AwaitLog(t.Context(), `"languages":`))
	sh.ok("script", "push", "sum", workload("sum.json"))
	require.Equal(t, []string{"3"}, sh.piping(`{"a":1,"b":2}`).ok("submit", "sum", "--wait").outcomes())
	require.NotContains(t, dispatcher.Log()+executor.Log(), `"level":"error"`)
}

// startGuardedNATS starts a server that wants a client certificate and a signed
// user, and writes ROLE.creds for each role, with its least permissions.
func startGuardedNATS(t *testing.T, dir, cert, key string) (url string) {
	operator, account, systemAccount := newIdentity(t, nkeys.PrefixByteOperator), newIdentity(t, nkeys.PrefixByteAccount), newIdentity(t, nkeys.PrefixByteAccount)
	for role, allowed := range map[string]wire.Permissions{"dispatcher": wire.DispatcherPermissions(), "executor": wire.ExecutorPermissions()} {
		user := newIdentity(t, nkeys.PrefixByteUser)
		claims := jwt.NewUserClaims(user.public)
		claims.Pub.Allow, claims.Sub.Allow = allowed.Publish, allowed.Subscribe
		seed, err := user.Seed()
		require.NoError(t, err)
		creds, err := jwt.FormatUserConfig(account.sign(t, claims), seed)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, role+".creds"), creds, 0o600))
	}
	petri := jwt.NewAccountClaims(account.public)
	petri.Limits.MemoryStorage = jwt.NoLimit

	var options natsserver.Options
	require.NoError(t, options.ProcessConfigString(fmt.Sprintf(`
		listen: "127.0.0.1:-1"
		tls {cert_file: %[1]q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 60}
		jetstream {store_dir: %[3]q}
		operator: %q
		system_account: %[5]q
		resolver: MEMORY
		resolver_preload {%[5]s: %q, %s: %q}`, cert, key, dir, operator.sign(t, jwt.NewOperatorClaims(operator.public)),
		systemAccount.public, operator.sign(t, jwt.NewAccountClaims(systemAccount.public)), account.public, operator.sign(t, petri))))
	options.NoSigs = true
	server, err := natsserver.NewServer(&options)
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Shutdown)
	require.True(t, server.ReadyForConnections(time.Minute))
	return server.ClientURL()
}

type identity struct {
	nkeys.KeyPair
	public string
}

func newIdentity(t *testing.T, kind nkeys.PrefixByte) identity {
	pair, err := nkeys.CreatePair(kind)
	require.NoError(t, err)
	public, err := pair.PublicKey()
	require.NoError(t, err)
	return identity{pair, public}
}

func (i identity) sign(t *testing.T, claims jwt.Claims) string {
	token, err := claims.Encode(i.KeyPair)
	require.NoError(t, err)
	return token
}
