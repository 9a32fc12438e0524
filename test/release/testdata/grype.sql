-- A Grype database (schema 6) with one made-up fault for each component of the
-- file :sbom, filed as the real one files it: by module, by Debian release or by
-- CPE. With :fixed_in 'present', the SBOM's own version has the fix. Grype's
-- import adds the tables and columns that are left out here.

create temp table faults as
with components as (
    select key + 1 as id, value ->> 'name' as name, ltrim(value ->> 'version', 'gov') as version,
           value ->> 'purl' as purl, substr(value ->> 'cpe', length('cpe:2.3:a:') + 1) as cpe
    from json_each(cast(readfile(:sbom) as text), '$.components')
)
select id, name, cpe,
       case when purl like 'pkg:deb/%' then 'deb' when purl like 'pkg:golang/%' then 'go' else '' end as format,
       case when purl like 'pkg:deb/%' then cast(substr(purl, -2) as integer) end as debian,
       case when :fixed_in = 'present' then version
            when purl like 'pkg:deb/%' then version || '+fix'
            when purl like 'pkg:golang/%' then '999.0.0'
            else version || '.1' end as fix
from components;

create table db_metadata (build_timestamp datetime not null, model integer not null, revision integer not null, addition integer not null);
insert into db_metadata values (datetime('now'), 6, 1, 4);

create table providers (id text primary key);
insert into providers values ('made-up');

create table operating_systems (id integer primary key, name text, release_id text, major_version text, minor_version text, channel text);
insert into operating_systems select distinct debian, 'debian', 'debian', debian, '', '' from faults where debian is not null;

create table blobs (id integer primary key, value text not null);
insert into blobs
select id, json_object('id', 'MADE-UP-' || id, 'severities', json_array(json_object('scheme', 'CHMLN', 'value', 'high'))) from faults
union all
select 1000 + id, json_object('ranges', json_array(json_object(
    'version', json_object('type', format, 'constraint', '< ' || fix), 'fix', json_object('version', fix, 'state', 'fixed')))) from faults;

create table vulnerability_handles (id integer primary key, name text not null, status text not null, provider_id text not null, blob_id integer);
insert into vulnerability_handles select id, 'MADE-UP-' || id, 'active', 'made-up', id from faults;

create table packages (id integer primary key, ecosystem text, name text);
insert into packages select id, iif(format = 'go', 'go-module', 'deb'), name from faults where cpe is null;

create table package_specifier_overrides (ecosystem text, replacement_ecosystem text);
insert into package_specifier_overrides values ('go', 'go-module');

create table affected_package_handles (id integer primary key, vulnerability_id integer not null, operating_system_id integer, package_id integer, blob_id integer);
insert into affected_package_handles select id, id, debian, id, 1000 + id from faults where cpe is null;

create table cpes (id integer primary key, part text not null, vendor text, product text not null);
insert into cpes select id, 'a', substr(cpe, 1, instr(cpe, ':') - 1), name from faults where cpe is not null;

create table affected_cpe_handles (id integer primary key, vulnerability_id integer not null, cpe_id integer, blob_id integer);
insert into affected_cpe_handles select id, id, id, 1000 + id from faults where cpe is not null;
