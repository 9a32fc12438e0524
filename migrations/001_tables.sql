create table tenants (
    id              bigint generated always as identity primary key,
    name            text not null unique,
    ceilings        jsonb not null,
    -- Tasks that one lane hands out at once; 0 means no limit.
    max_concurrency integer not null check (max_concurrency >= 0),
    -- Unfinished items in one lane; 0 means no limit.
    max_backlog     bigint not null check (max_backlog >= 0),
    -- Its code_ms in a calendar month; 0 means no limit.
    monthly_code_ms bigint not null default 0 check (monthly_code_ms >= 0),
    allow_hosts     text[] not null default '{}',
    -- Counts changes to its scripts, so that dispatchers know when what they remember is stale.
    script_changes  bigint not null default 0,
    created_at      timestamptz not null default now()
);

create table api_keys (
    id             text primary key,
    tenant_id      bigint not null references tenants,
    scopes         text[] not null,
    secret_hash    bytea unique, -- of a bearer key
    signing_secret text,         -- in the clear, since checking an HMAC takes the secret itself
    created_at     timestamptz not null default now(),
    revoked_at     timestamptz,  -- in the future during a rotation
    check (num_nulls(secret_hash, signing_secret) = 1)
);

create index api_keys_by_tenant on api_keys (tenant_id);

create table scripts (
    id          bigint generated always as identity primary key,
    tenant_id   bigint not null references tenants,
    name        text collate "C" not null,
    version     integer not null,
    language    text not null,
    digest      text not null,
    limits      jsonb not null,
    allow_hosts text[] not null,
    created_at  timestamptz not null default now(),
    archived    boolean not null default false, -- the same for all versions of a name
    source      bytea not null,
    unique (tenant_id, name, version)
);

create function count_script_change() returns trigger language plpgsql as $$
begin
    update tenants set script_changes = script_changes + 1 where id = coalesce(new.tenant_id, old.tenant_id);
    return null;
end
$$;

create trigger count_change after insert or update or delete on scripts
    for each row execute function count_script_change();

create table releases (
    tenant_id  bigint not null references tenants,
    name       text collate "C" not null,
    scripts    jsonb not null, -- a version for each name
    created_at timestamptz not null default now(),
    primary key (tenant_id, name)
);

-- The tables from here on are written for every task. They have no foreign keys,
-- each of which would lock a row that all of a tenant's work shares.

create table batches (
    id              uuid primary key, -- version 7, so in order of creation
    tenant_id       bigint not null,
    lane            text not null,
    replay          boolean not null,
    seed            bigint not null,
    clock           timestamptz not null,
    script_ids      bigint[] not null,
    runtimes        text[] not null default '{}',
    total           bigint not null,
    succeeded       bigint not null default 0,
    failed          bigint not null default 0,
    deadline        timestamptz,
    cancelled       boolean not null default false,
    idempotency_key text,
    request_hash    bytea,
    created_at      timestamptz not null default now(),
    finished_at     timestamptz,
    check (succeeded + failed <= total)
) with (fillfactor = 80);

create index batches_by_tenant on batches (tenant_id, id);
create index batches_finished on batches (finished_at) where finished_at is not null;
create index batches_open on batches (tenant_id, lane) where finished_at is null;
create index batches_to_give_up on batches ((case when cancelled then '-infinity' else deadline end))
    where finished_at is null and (cancelled or deadline is not null);
create unique index batches_by_key on batches (tenant_id, idempotency_key)
    where idempotency_key is not null;

-- Unfinished items, so that a submit need not add up a long queue of batches.
-- Sharded like usage; a single shard may be negative. The month's charge is kept
-- here too, since each report writes the row anyway.
create table backlogs (
    tenant_id bigint not null,
    lane      text not null,
    shard     integer not null,
    items     bigint not null,
    month     date not null,
    code_us   bigint not null,
    primary key (tenant_id, lane, shard)
) with (fillfactor = 50);

-- A submit that is still being read. Its chunks count for nothing until the batch exists.
create table uploads (
    batch_id   uuid primary key,
    tenant_id  bigint not null,
    touched_at timestamptz not null default now()
);

-- Immutable input: items of one script, in order. A row per chunk stores about
-- ten times as many items a second as a row per item, and bytea, unlike jsonb,
-- takes NUL.
create table chunks (
    batch_id    uuid not null,
    first_index bigint not null,
    last_index  bigint not null,
    tenant_id   bigint not null,
    script_id   bigint,         -- null if the script does not exist
    language    text not null,  -- empty if the items were refused, and go to no executor
    limits      jsonb not null, -- the script's, under the tenant's ceilings
    items       integer not null,
    heads       bytea not null, -- what identifies each item
    inputs      bytea not null,
    primary key (batch_id, first_index)
);

-- Unfinished items: positions lo up to hi of a chunk. Tasks and results together
-- cover each item exactly once.
create table tasks (
    id           uuid primary key default gen_random_uuid(), -- random: knowing it is the right to report
    tenant_id    bigint not null,
    batch_id     uuid not null,
    chunk        bigint not null,
    lo           integer not null,
    hi           integer not null check (hi > lo),
    first_hi     integer not null, -- hi before any items were shed
    lane         text not null,
    language     text not null,
    suspect      boolean not null default false,
    strikes      integer not null default 0, -- reports refused as malformed
    published_at timestamptz
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);

create index tasks_by_batch on tasks (batch_id, language);
create index tasks_waiting on tasks (language, lane, tenant_id, batch_id, chunk, lo) where published_at is null;
create index tasks_published on tasks (lane, tenant_id) where published_at is not null;

-- When each tenant last had a task published, and from which batch.
create table turns (
    tenant_id bigint not null,
    lane      text not null,
    language  text not null,
    batch_id  uuid not null,
    taken_at  timestamptz not null,
    primary key (tenant_id, lane, language)
) with (fillfactor = 50);

-- Immutable output: the envelopes of one report.
create table results (
    batch_id    uuid not null,
    first_index bigint not null,
    last_index  bigint not null,
    tenant_id   bigint not null,
    failed      integer not null,
    envelopes   bytea not null,
    primary key (batch_id, first_index)
);

-- Open failures, a row for the items of one report that have one cause. Items go
-- by where they were first submitted, which for a replay is another batch.
create table failures (
    id             bigint generated always as identity primary key,
    tenant_id      bigint not null,
    batch_id       uuid not null,
    original_batch uuid not null,
    block          bigint not null, -- the same for all of a row's indexes, to find them by
    indexes        bigint[] not null,
    script         text not null,
    version        integer not null,
    code           text not null,
    message        text not null,
    failed_at      timestamptz not null default now()
);

create index failures_by_tenant on failures (tenant_id, original_batch, block);
create index failures_by_batch on failures (batch_id, original_batch, block);

-- Retention leaves these rows. Connections write to different shards, so that
-- one script's reports do not queue behind each other's commits.
create table usage (
    tenant_id bigint not null,
    day       date not null,
    script    text collate "C" not null,
    shard     integer not null,
    succeeded bigint not null,
    failed    bigint not null,
    code_us   bigint not null,
    primary key (tenant_id, day, script, shard)
) with (fillfactor = 50);

-- The audit: a row for each request of a script and each redirect, written before it is sent.
create table fetches (
    id          uuid primary key, -- version 7; gaps in a sequence would show other tenants' traffic
    tenant_id   bigint not null,
    at          timestamptz not null,
    batch_id    uuid not null,
    item        bigint not null,
    script      text not null,
    version     integer not null,
    method      text not null,
    url         text not null,
    host        text not null,
    allowed     boolean not null,
    reason      text not null,
    address     text not null default '',
    status      integer not null default 0,
    bytes       bigint not null default 0,
    duration_ms double precision not null default 0,
    error       text not null default ''
) with (fillfactor = 90);

create index fetches_by_tenant on fetches (tenant_id, id);
create index fetches_by_batch on fetches (tenant_id, batch_id, id);
create index fetches_denied on fetches (tenant_id, id) where not allowed;

-- The default compression, pglz, would cost more than running the items.
do $$
begin
    alter table chunks alter heads set compression lz4, alter inputs set compression lz4;
    alter table results alter envelopes set compression lz4;
    alter table scripts alter source set compression lz4;
exception when feature_not_supported then
    alter table chunks alter heads set storage external, alter inputs set storage external;
    alter table results alter envelopes set storage external;
    alter table scripts alter source set storage external;
end
$$;
