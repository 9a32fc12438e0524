-- Small chunks of one language can share their tasks, as a pack. A task's lo and hi
-- then count through the pack: the leader's items, and then its followers'.
alter table chunks
    add leader bigint,                    -- the first index of the pack's first chunk; null for that one
    add start integer not null default 0; -- the position of its first item in the pack

create index chunks_by_leader on chunks (batch_id, leader, start) where leader is not null;
