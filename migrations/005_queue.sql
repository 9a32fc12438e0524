-- The queue's transactions are functions, so that each takes one round trip.
-- This file holds no data. To change it, give it the next number: it replaces what
-- its earlier forms made.

drop function if exists claim_tasks, accept_batch, complete_task, shed_task, requeue_rest, mend_failures, next_turn,
    meter, add_to_backlog, backlog_is_full, insert_chunks;
drop view if exists task_details;
drop function if exists quota_is_spent, month_code_us, this_month;

create function this_month() returns date language sql stable as $$
    select date_trunc('month', now() at time zone 'UTC')::date
$$;

create function month_code_us(p_tenant bigint) returns bigint language plpgsql stable as $$
begin
    return (select coalesce(sum(code_us), 0) from backlogs where tenant_id = p_tenant and month = this_month());
end
$$;

create function quota_is_spent(p_tenant bigint, p_quota_ms bigint) returns boolean language sql stable as $$
    select case when p_quota_ms = 0 then false else month_code_us(p_tenant) / 1000 >= p_quota_ms end
$$;

-- A row for each chunk that holds items of a task.
create view task_details as
select t.id, t.tenant_id, n.name as tenant, t.batch_id, t.lo, t.hi, t.first_hi, t.lane, t.language,
       t.suspect, t.strikes, t.published_at, b.deadline, b.cancelled, quota_is_spent(n.id, n.monthly_code_ms) as over_quota,
       coalesce(s.id, 0) as script_id, coalesce(s.name, '') as script, coalesce(s.version, 0) as version,
       coalesce(s.digest, '') as digest, c.start, c.items, c.limits, c.heads, c.inputs
from tasks t
join tenants n on n.id = t.tenant_id
join batches b on b.id = t.batch_id
join lateral (
    select * from chunks where batch_id = t.batch_id and first_index = t.chunk
    union all
    select * from chunks where batch_id = t.batch_id and leader = t.chunk and start < t.hi
) c on c.start + c.items > t.lo
left join scripts s on s.id = c.script_id;

create function insert_chunks(
    p_batch uuid, p_tenant bigint, p_first bigint[], p_last bigint[], p_script bigint[], p_language text[],
    p_limits jsonb[], p_items integer[], p_heads bytea[], p_inputs bytea[], p_leader bigint[], p_start integer[]
) returns void language plpgsql as $$
begin
    insert into chunks (batch_id, tenant_id, first_index, last_index, script_id, language, limits, items, heads, inputs, leader, start)
    select p_batch, p_tenant, c.first, c.last, nullif(c.script, 0), c.language, c.limits, c.items, c.heads, c.inputs,
           case when c.start > 0 then c.leader end, c.start
    from unnest(p_first, p_last, p_script, p_language, p_limits, p_items, p_heads, p_inputs, p_leader, p_start)
        as c (first, last, script, language, limits, items, heads, inputs, leader, start);
end
$$;

-- A lane with no backlog takes a batch of any size.
create function backlog_is_full(p_tenant bigint, p_lane text, p_more bigint, p_limit bigint)
returns boolean language plpgsql stable as $$
begin
    return p_limit > 0 and coalesce((
        select sum(items) > 0 and sum(items) + p_more > p_limit from backlogs
        where tenant_id = p_tenant and lane = p_lane), false);
end
$$;

create function add_to_backlog(p_tenant bigint, p_lane text, p_items bigint, p_code_us bigint) returns void language plpgsql as $$
begin
    insert into backlogs as b values (p_tenant, p_lane, pg_backend_pid() % 8, p_items, this_month(), p_code_us)
    on conflict (tenant_id, lane, shard) do update set
        items = b.items + excluded.items,
        month = greatest(b.month, excluded.month),
        code_us = excluded.code_us + case when b.month < excluded.month then 0 else b.code_us end;
end
$$;

-- Charges scripts for their finished items.
create function meter(p_tenant bigint, p_scripts text[], p_succeeded integer[], p_failed integer[], p_code_us bigint[])
returns void language plpgsql as $$
begin
    insert into usage as u (tenant_id, day, script, shard, succeeded, failed, code_us)
    select p_tenant, (now() at time zone 'UTC')::date, script, pg_backend_pid() % 8, sum(succeeded), sum(failed), sum(code_us)
    from unnest(p_scripts, p_succeeded, p_failed, p_code_us) as c (script, succeeded, failed, code_us)
    group by script order by script
    on conflict (tenant_id, day, script, shard) do update set
        succeeded = u.succeeded + excluded.succeeded,
        failed = u.failed + excluded.failed,
        code_us = u.code_us + excluded.code_us;
end
$$;

-- Creates a batch and its tasks from the chunks given and those staged before.
-- The verdict is accepted, repeated, conflict, spent, full or expired. A batch of one
-- task skips claim_tasks if its queue has room, which p_window and p_share give.
-- While no task of its language waits, it is cut into tasks of p_piece items.
create function accept_batch(
    p_batch uuid, p_tenant bigint, p_first bigint[], p_last bigint[], p_script bigint[], p_language text[],
    p_limits jsonb[], p_items integer[], p_heads bytea[], p_inputs bytea[], p_leader bigint[], p_start integer[],
    p_lane text, p_replay boolean, p_seed bigint, p_clock timestamptz, p_deadline timestamptz, p_scripts bigint[],
    p_total bigint, p_key text, p_hash bytea, p_staged boolean, p_flush boolean,
    p_max_backlog bigint, p_quota_ms bigint, p_window integer, p_share integer, p_piece integer,
    out verdict text, out batch uuid, out published uuid
) language plpgsql as $$
declare
    has_room boolean := false;
begin
    batch := p_batch;
    if p_key is not null then
        perform pg_advisory_xact_lock(hashtextextended(p_key, p_tenant));
        select case when request_hash = p_hash then 'repeated' else 'conflict' end, id into verdict, batch
        from batches where tenant_id = p_tenant and idempotency_key = p_key;
        if found then
            return;
        end if;
        batch := p_batch;
    end if;
    if p_total > 0 and quota_is_spent(p_tenant, p_quota_ms) then
        verdict := 'spent';
        return;
    end if;
    if p_total > 0 and backlog_is_full(p_tenant, p_lane, p_total, p_max_backlog) then
        verdict := 'full';
        return;
    end if;
    if p_staged then
        delete from uploads where batch_id = p_batch;
        if not found then
            verdict := 'expired';
            return;
        end if;
    end if;

    insert into batches (id, tenant_id, lane, replay, seed, clock, deadline, script_ids, total,
                         idempotency_key, request_hash, finished_at)
    values (p_batch, p_tenant, p_lane, p_replay, p_seed, p_clock, p_deadline, p_scripts, p_total,
            p_key, p_hash, case when p_total = 0 then now() end);
    perform insert_chunks(p_batch, p_tenant, p_first, p_last, p_script, p_language, p_limits, p_items, p_heads, p_inputs, p_leader, p_start);

    -- Without the scheduler's lock, single runs that arrive together would all see room,
    -- and pass their tenant's share. One that finds it taken is left to the scheduler.
    if p_window > 0 and (p_lane = 'bulk' or pg_try_advisory_xact_lock(1, hashtext(p_lane))) then
        select count(*) filter (where language = p_language[1]) < p_window
           and count(*) filter (where tenant_id = p_tenant) < p_share
           and not exists (select from tasks where language = p_language[1] and lane = p_lane and published_at is null)
        into has_room from tasks where lane = p_lane and published_at is not null;
    end if;
    if has_room then
        insert into tasks (tenant_id, batch_id, chunk, lo, hi, first_hi, lane, language, published_at)
        values (p_tenant, p_batch, p_first[1], 0, p_items[1], p_items[1], p_lane, p_language[1], now())
        returning id into published;
    else
        insert into tasks (tenant_id, batch_id, chunk, lo, hi, first_hi, lane, language)
        select p_tenant, p_batch, chunk, lo, least(lo + piece, items), least(lo + piece, items), p_lane, language
        from (
            select coalesce(leader, first_index) as chunk, language, sum(items) as items
            from chunks where batch_id = p_batch group by 1, 2
        ) pack
        cross join lateral (
            select case when items <= p_piece or exists (
                select from tasks t where t.language = pack.language and t.lane = p_lane and t.published_at is null
            ) then items else p_piece end as piece
        ) cut
        cross join generate_series(0, items - 1, piece) as lo;
    end if;
    perform add_to_backlog(p_tenant, p_lane, p_total, 0);

    if not p_flush then
        set local synchronous_commit = off;
    end if;
    verdict := 'accepted';
end
$$;

-- The tenant whose turn it is: of those with waiting tasks and under their limits,
-- the one with the fewest published, and then the one that has waited longest.
create function next_turn(
    p_lane text, p_language text, p_share integer,
    out tenant bigint, out published bigint, out last_batch uuid
) language plpgsql as $$
begin
    -- Stepping through the index costs one probe a tenant, however many tasks wait.
    with recursive waiting (id) as (
        select min(tenant_id) from tasks where language = p_language and lane = p_lane and published_at is null
        union all
        select (select min(tenant_id) from tasks
                where language = p_language and lane = p_lane and published_at is null and tenant_id > w.id)
        from waiting w where w.id is not null
    )
    select w.id, p.count, u.batch_id into tenant, published, last_batch
    from waiting w
    cross join lateral (select max_concurrency from tenants where id = w.id limit 1) n
    cross join lateral (select count(*) from tasks where lane = p_lane and tenant_id = w.id and published_at is not null) p
    left join lateral (select * from turns where tenant_id = w.id and lane = p_lane and language = p_language limit 1) u on true
    where p.count < least(p_share, nullif(n.max_concurrency, 0))
    order by p.count, u.taken_at nulls first
    limit 1;
end
$$;

-- Marks up to p_limit waiting tasks as published, in turn by tenant, and within a
-- tenant by batch. Each language has a window for all tenants and a share for one.
create function claim_tasks(p_lane text, p_languages text[], p_windows integer[], p_shares integer[], p_limit integer)
returns setof task_details language plpgsql as $$
declare
    room integer;
    turn record;
    task record;
    claimed uuid[] := '{}';
    claimed_id uuid;
begin
    -- A claim that a crash forgets is only made again.
    set local synchronous_commit = off;
    perform pg_advisory_xact_lock(1, hashtext(p_lane));
    for i in 1 .. cardinality(p_languages) loop
        continue when not exists (select from tasks where language = p_languages[i] and lane = p_lane and published_at is null);
        select p_windows[i] - count(*) into room from tasks
        where lane = p_lane and language = p_languages[i] and published_at is not null;

        while cardinality(claimed) < p_limit loop
            select * into turn from next_turn(p_lane, p_languages[i], p_shares[i]);
            -- A tenant with nothing published may overfill the window, and so waits one round less.
            exit when turn.tenant is null or (room <= 0 and turn.published > 0) or room <= -p_windows[i];

            select id, batch_id into task from tasks
            where language = p_languages[i] and lane = p_lane and tenant_id = turn.tenant and published_at is null
              and batch_id > turn.last_batch
            order by batch_id, chunk, lo limit 1 for update skip locked;
            if not found then
                select id, batch_id into task from tasks
                where language = p_languages[i] and lane = p_lane and tenant_id = turn.tenant and published_at is null
                order by batch_id, chunk, lo limit 1 for update skip locked;
                exit when not found;
            end if;

            update tasks set published_at = now() where id = task.id;
            insert into turns values (turn.tenant, p_lane, p_languages[i], task.batch_id, clock_timestamp())
            on conflict (tenant_id, lane, language) do update set batch_id = excluded.batch_id, taken_at = excluded.taken_at;
            claimed := claimed || task.id;
            room := room - 1;
        end loop;
    end loop;
    foreach claimed_id in array claimed loop
        return query select * from task_details where id = claimed_id order by start;
    end loop;
end
$$;

-- Makes waiting tasks, of p_piece items each, of a task's items after the first p_keep.
create function requeue_rest(p_task tasks, p_keep integer, p_piece integer, p_suspect boolean, p_strikes integer)
returns void language plpgsql as $$
begin
    insert into tasks (tenant_id, batch_id, chunk, lo, hi, first_hi, lane, language, suspect, strikes)
    select p_task.tenant_id, p_task.batch_id, p_task.chunk, lo, least(lo + p_piece, p_task.hi), least(lo + p_piece, p_task.hi),
           p_task.lane, p_task.language, p_suspect or p_task.suspect, p_strikes
    from generate_series(p_task.lo + p_keep, p_task.hi - 1, p_piece) as lo;
end
$$;

create function shed_task(p_task uuid, p_keep integer, p_piece integer, p_suspect boolean)
returns void language plpgsql as $$
declare
    task tasks;
begin
    select * into task from tasks where id = p_task and hi - lo > p_keep for update;
    if found then
        update tasks set hi = lo + p_keep where id = p_task;
        perform requeue_rest(task, p_keep, p_piece, p_suspect, 0);
    end if;
end
$$;

-- Closes the failures of items that a replay has run with success.
create function mend_failures(p_tenant bigint, p_mended jsonb) returns void language plpgsql as $$
declare
    mended record;
begin
    for mended in select * from jsonb_to_recordset(p_mended) as m (original_batch uuid, block bigint, indexes bigint[]) loop
        with touched as materialized (
            select id, array(select unnest(indexes) except select unnest(mended.indexes) order by 1) as open
            from failures
            where tenant_id = p_tenant and original_batch = mended.original_batch and block = mended.block
              and indexes && mended.indexes
        ), closed as (
            delete from failures where id = any (array(select id from touched where open = '{}'))
        )
        update failures set indexes = open from touched where failures.id = touched.id and open <> '{}';
    end loop;
end
$$;

-- Trades a task for the outcomes of its first items, their charge, and new tasks
-- for the rest. Only one caller can delete the task, so a repeat stores and bills
-- nothing. The arrays have an element for each row of results, and the p_all values are
-- their sums. more_waiting says whether the lane has tasks to publish.
create function complete_task(
    p_task uuid, p_piece integer, p_suspect boolean, p_strikes integer,
    p_runtime text, p_failures jsonb, p_mended jsonb, p_all_succeeded integer, p_all_failed integer, p_all_code_us bigint,
    p_scripts text[], p_succeeded integer[], p_failed integer[], p_code_us bigint[],
    p_first bigint[], p_last bigint[], p_envelopes bytea[],
    out stored boolean, out finished boolean, out more_waiting boolean
) language plpgsql as $$
declare
    task tasks;
    done integer := p_all_succeeded + p_all_failed;
begin
    delete from tasks where id = p_task and hi - lo >= done returning * into task;
    stored := found;
    finished := false;
    more_waiting := false;
    if not stored then
        return;
    end if;
    if task.hi - task.lo > done then
        perform requeue_rest(task, done, p_piece, p_suspect, p_strikes);
    end if;
    more_waiting := exists (select from tasks where language = task.language and lane = task.lane and published_at is null);
    if done = 0 then
        return;
    end if;

    insert into results (batch_id, tenant_id, first_index, last_index, failed, envelopes)
    select task.batch_id, task.tenant_id, * from unnest(p_first, p_last, p_failed, p_envelopes);
    if p_failures is not null then
        insert into failures (tenant_id, batch_id, original_batch, block, indexes, script, version, code, message)
        select task.tenant_id, task.batch_id, f.* from jsonb_to_recordset(p_failures)
            as f (original_batch uuid, block bigint, indexes bigint[], script text, version integer, code text, message text);
    end if;

    update batches set
        succeeded = succeeded + p_all_succeeded,
        failed = failed + p_all_failed,
        finished_at = case when succeeded + failed + done = total then now() end,
        runtimes = case when p_runtime = '' or p_runtime = any (runtimes) then runtimes else (runtimes || p_runtime)[:32] end
    where id = task.batch_id
    returning finished_at is not null into finished;

    if p_mended is not null then
        -- Two replays of the same failures would otherwise lock their rows in different orders.
        perform pg_advisory_xact_lock(2, task.tenant_id::integer);
        perform mend_failures(task.tenant_id, p_mended);
    end if;

    perform add_to_backlog(task.tenant_id, task.lane, -done, p_all_code_us);
    perform meter(task.tenant_id, p_scripts, p_succeeded, p_failed, p_code_us);
end
$$;
