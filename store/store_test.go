package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func open(t *testing.T) (*store.Store, store.Tenant, string) {
	url := fixture.Database(t)
	s, err := store.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	tenant, err := s.CreateTenant(t.Context(), "default")
	require.NoError(t, err)
	return s, tenant, url
}

func queryText(t *testing.T, url, sql string) (text string) {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), sql).Scan(&text))
	return text
}

func TestProcessesThatStartTogetherMigrateOnce(t *testing.T) {
	url := fixture.Database(t)
	var starts errgroup.Group
	for range 6 {
		starts.Go(func() error {
			s, err := store.Open(t.Context(), url)
			if err == nil {
				s.Close()
			}
			return err
		})
	}
	require.NoError(t, starts.Wait())

	queryText(t, url, `insert into migrations (name) values ('999_future.sql') returning name`)
	_, err := store.Open(t.Context(), url)
	assert.ErrorContains(t, err, "a newer Petri has migrated this database (999_future.sql)")
}

func TestKeysAreStoredOnlyAsHashes(t *testing.T) {
	s, tenant, url := open(t)
	key, err := s.CreateKey(t.Context(), tenant.ID, store.KeySpec{})
	require.NoError(t, err)
	found, err := s.Authenticate(t.Context(), key.Secret)
	require.NoError(t, err)
	assert.Equal(t, tenant, found.Tenant)
	_, err = s.Authenticate(t.Context(), key.ID)
	assert.ErrorIs(t, err, store.ErrNotFound)

	row := queryText(t, url, `select api_keys::text from api_keys`)
	assert.False(t, strings.Contains(row, key.Secret) || strings.Contains(row, fmt.Sprintf("%x", key.Secret)))
}

func TestTenantsHaveUniqueNamesAndSaneLimits(t *testing.T) {
	s, tenant, _ := open(t)
	_, err := s.CreateTenant(t.Context(), "default")
	assert.ErrorIs(t, err, store.ErrExists)
	_, err = s.CreateTenant(t.Context(), "two words")
	assert.ErrorContains(t, err, "the name")

	tenant.MaxBacklog, tenant.Ceilings.Fuel = 5, 6
	require.NoError(t, s.UpdateTenant(t.Context(), tenant))
	stored, err := s.TenantByName(t.Context(), "default")
	require.NoError(t, err)
	assert.Equal(t, tenant, stored)
	tenant.Ceilings.TimeoutMS = 0
	assert.ErrorContains(t, s.UpdateTenant(t.Context(), tenant), "every ceiling must be positive")
}

func TestPushesThatRaceGetVersionsInTurn(t *testing.T) {
	s, tenant, _ := open(t)
	var pushes errgroup.Group
	for i := range 8 {
		pushes.Go(func() error {
			_, err := s.PushScript(t.Context(), tenant.ID, api.Script{Name: "a", Language: api.R, Digest: fmt.Sprint(i)}, nil)
			return err
		})
	}
	require.NoError(t, pushes.Wait())
	latest, err := s.Script(t.Context(), tenant.ID, "a", 0)
	require.NoError(t, err)
	assert.Equal(t, 8, latest.Version)
}

func TestAnUploadThatWasDroppedCannotBeAcceptedInPart(t *testing.T) {
	s, tenant, url := open(t)
	batch := &store.NewBatch{ID: uuid.New(), Tenant: tenant, Lane: api.LaneBulk, Total: 1, Chunks: []store.Chunk{{Items: 1, Heads: []byte{1}, Inputs: []byte{1}}}}
	require.NoError(t, s.Stage(t.Context(), batch))
	require.NoError(t, s.DropStaleUploads(t.Context(), 0))
	batch.Staged = true
	assert.ErrorIs(t, s.Stage(t.Context(), batch), store.ErrUploadExpired)
	_, err := s.Accept(t.Context(), batch)
	assert.ErrorIs(t, err, store.ErrUploadExpired)
	assert.Equal(t, "0", queryText(t, url, `select ((select count(*) from chunks) + (select count(*) from batches))::text`))
}

func TestTheAuditPagesAndExpires(t *testing.T) {
	s, tenant, _ := open(t)
	task := &store.Task{TenantID: tenant.ID}
	for index := range int64(5) {
		_, err := s.RecordFetch(t.Context(), task, api.ScriptRef{Name: "a", Version: 1}, index, api.FetchAttempt{Host: fmt.Sprint("host", index%2)})
		require.NoError(t, err)
	}
	var indexes []int64
	for filter := (api.AuditFilter{Script: "a", Host: "host0", Limit: 2}); len(indexes) == 0 || filter.Before != ""; {
		page, err := s.Audit(t.Context(), tenant.ID, filter)
		require.NoError(t, err)
		require.NotEmpty(t, page.Entries)
		for _, entry := range page.Entries {
			indexes = append(indexes, entry.Index)
		}
		filter.Before = page.Next
	}
	assert.Equal(t, []int64{4, 2, 0}, indexes)

	for _, c := range []struct {
		age     time.Duration
		deleted int
	}{{time.Hour, 0}, {-time.Minute, 5}} {
		deleted, err := s.DeleteFetches(t.Context(), c.age, 100)
		require.NoError(t, err)
		assert.Equal(t, c.deleted, deleted)
	}
}
