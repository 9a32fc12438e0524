-- A draft is a script that lives for one trial batch. It has no tenant_id, so no
-- query of a tenant's scripts finds it, and its version is 0.
alter table scripts
    alter tenant_id drop not null,
    add draft_tenant bigint references tenants,
    add draft_batch uuid,
    add check ((tenant_id is null) = (draft_tenant is not null));

create index scripts_drafts on scripts (draft_batch) where draft_batch is not null;

-- A script's recent items.
create index chunks_by_script on chunks (script_id, batch_id, first_index);

-- Single runs may outnumber batches by millions, and cost this index nothing.
create index batches_in_bulk on batches (tenant_id, id) where lane = 'bulk';

-- The newest failures of a tenant, of a script, of a code and of a batch.
create index failures_by_time on failures (tenant_id, failed_at) where batch_id = original_batch;
create index failures_by_script on failures (tenant_id, script, failed_at) where batch_id = original_batch;
create index failures_by_code on failures (tenant_id, code, failed_at) where batch_id = original_batch;
create index failures_by_batch_and_time on failures (batch_id, failed_at);

-- The audit's filters.
create index fetches_by_script on fetches (tenant_id, script, id);
create index fetches_by_host on fetches (tenant_id, host, id);

-- Outcomes over time, for plots. Dispatchers count them in memory and add them
-- here every few seconds, so storing an outcome costs no write.
create table activity (
    tenant_id bigint not null,
    step      interval not null,
    start     timestamptz not null,
    lane      text not null,
    succeeded bigint not null,
    failed    bigint not null,
    latencies bigint[] not null, -- a histogram
    primary key (tenant_id, step, start, lane)
) with (fillfactor = 50);

create index activity_by_age on activity (step, start);

-- Console sign-ins. The key is sealed with the session's token, which only the browser has.
create table sessions (
    token_hash bytea primary key,
    sealed_key bytea not null,
    expires_at timestamptz not null
);

create index sessions_by_expiry on sessions (expires_at);
