-- The bucket's index: a page of months, a page of days for each month, and each day's reports in parts of 50. A row
-- holds all that its page says, so a page costs the same however many reports there are, and outlives pruning as the
-- reports do.

CREATE TABLE audit.assay_index_pages (
    key         text PRIMARY KEY,
    part        integer,
    tallies     jsonb NOT NULL DEFAULT '{}',
    reports     jsonb NOT NULL DEFAULT '[]',
    revision    bigint NOT NULL DEFAULT 1,
    published   bigint NOT NULL DEFAULT 0,
    takings     bigint NOT NULL DEFAULT 0,
    lease_until timestamptz NOT NULL DEFAULT '-infinity'
);
COMMENT ON TABLE audit.assay_index_pages IS 'The content of the bucket''s index pages, and which are still to be sent';
CREATE INDEX assay_index_pages_stale ON audit.assay_index_pages (lease_until) WHERE published <> revision;
ALTER TABLE audit.assay_index_pages ALTER reports SET STORAGE EXTERNAL; -- compressing would cost more than all else

-- Counts a report under a month or a day of the page, and gives how many that now has.
CREATE FUNCTION audit.assay_index_count(_key text, _period text, _status text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    counts jsonb;
BEGIN
    INSERT INTO audit.assay_index_pages AS page (key, tallies)
    VALUES (_key, jsonb_build_object(_period, jsonb_build_object(_status, 1)))
    ON CONFLICT (key) DO UPDATE
    SET revision = page.revision + 1,
        tallies = jsonb_set(excluded.tallies || page.tallies, ARRAY[_period, _status],
                            to_jsonb(coalesce((page.tallies -> _period -> _status)::bigint, 0) + 1))
    RETURNING (tallies -> _period) - 'parts' INTO counts;
    RETURN (SELECT sum(value::bigint) FROM jsonb_each(counts));
END $$;

-- The first page's row is locked first, so uploads take turns.
CREATE FUNCTION audit.assay_index_upload() RETURNS trigger
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    day text;
    outcome text;
    entry jsonb;
    month_key text;
    last_part integer;
BEGIN
    SELECT to_char(finished_at AT TIME ZONE 'UTC', 'YYYY-MM-DD'), status,
           jsonb_build_object(
               'id', id, 'at', to_char(finished_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
               'status', status, 'warnings', warnings, 'run_id', left(run_id, 250),
               'names', left(array_to_string(CASE checkpoints WHEN '{}' THEN assets ELSE checkpoints END, ', '), 250))
    INTO day, outcome, entry FROM audit.assay_jobs WHERE id = NEW.job_id;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    PERFORM audit.assay_index_count('reports/index.html', left(day, 7), outcome);
    UPDATE audit.assay_index_pages SET reports = (entry || reports) - 10 WHERE key = 'reports/index.html';

    month_key := format('reports/%s.html', left(day, 7));
    last_part := (audit.assay_index_count(month_key, day, outcome) + 49) / 50;
    UPDATE audit.assay_index_pages SET tallies = jsonb_set(tallies, ARRAY[day, 'parts'], to_jsonb(last_part))
    WHERE key = month_key;

    INSERT INTO audit.assay_index_pages AS page (key, part, reports)
    VALUES (format('reports/%s/index-%s.html', day, last_part), last_part, jsonb_build_array(entry))
    ON CONFLICT (key) DO UPDATE SET revision = page.revision + 1, reports = entry || page.reports;
    RETURN NULL;
END $$;
CREATE TRIGGER index_upload AFTER INSERT ON audit.assay_uploads
FOR EACH ROW EXECUTE FUNCTION audit.assay_index_upload();

CREATE FUNCTION audit.assay_take_index_pages(_lease double precision) RETURNS json
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    pages json;
BEGIN
    WITH taken AS (
        UPDATE audit.assay_index_pages SET takings = takings + 1, lease_until = now() + make_interval(secs => _lease)
        WHERE key = ANY (ARRAY(SELECT key FROM audit.assay_index_pages
                               WHERE published <> revision AND lease_until <= now()
                               ORDER BY lease_until LIMIT 20 FOR UPDATE SKIP LOCKED))
        RETURNING *)
    SELECT coalesce(json_agg(taken ORDER BY part, key), '[]') INTO pages FROM taken;
    RETURN pages;
END $$;

-- A daemon whose lease had passed on may have written over a newer page, so that page is made stale again.
CREATE FUNCTION audit.assay_release_index_page(_key text, _takings bigint, _written bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    UPDATE audit.assay_index_pages SET published = coalesce(_written, published), lease_until = now()
    WHERE key = _key AND takings = _takings;
    IF NOT FOUND THEN
        UPDATE audit.assay_index_pages SET revision = revision + 1 WHERE key = _key;
    END IF;
END $$;
