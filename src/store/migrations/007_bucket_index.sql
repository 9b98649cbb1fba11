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

-- An upload only leaves a note, so a page is rewritten once for all the uploads of a second.
CREATE TABLE audit.assay_index_news (
    job_id uuid PRIMARY KEY,
    entry  jsonb NOT NULL
);
COMMENT ON TABLE audit.assay_index_news IS 'Uploaded reports that are not on an index page yet';

CREATE FUNCTION audit.assay_index_upload() RETURNS trigger
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    INSERT INTO audit.assay_index_news
    SELECT id, jsonb_build_object(
               'id', id, 'at', to_char(finished_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
               'status', status, 'warnings', warnings, 'run_id', left(run_id, 250),
               'names', left(array_to_string(CASE checkpoints WHEN '{}' THEN assets ELSE checkpoints END, ', '), 250))
    FROM audit.assay_jobs WHERE id = NEW.job_id ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER index_upload AFTER INSERT ON audit.assay_uploads
FOR EACH ROW EXECUTE FUNCTION audit.assay_index_upload();

-- Counts the reports under a month or a day of the page, and gives how many that had before.
CREATE FUNCTION audit.assay_index_count(_key text, _period text, _entries jsonb[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    counts jsonb;
BEGIN
    INSERT INTO audit.assay_index_pages AS page (key) VALUES (_key)
    ON CONFLICT (key) DO UPDATE SET revision = page.revision + 1
    RETURNING coalesce(tallies -> _period, '{}') INTO counts;
    UPDATE audit.assay_index_pages SET tallies = jsonb_set(tallies, ARRAY[_period], counts || (
        SELECT jsonb_object_agg(status, added + coalesce((counts -> status)::bigint, 0))
        FROM (SELECT entry ->> 'status' AS status, count(*) AS added FROM unnest(_entries) entry GROUP BY 1) news))
    WHERE key = _key;
    RETURN (SELECT coalesce(sum(value::bigint), 0) FROM jsonb_each(counts - 'parts'));
END $$;

-- Newest first by when they finished: an upload that was held up must not pass for the latest verdict.
CREATE FUNCTION audit.assay_index_newest(_entries jsonb, _count integer) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN to_jsonb(ARRAY(SELECT entry FROM jsonb_array_elements(_entries) entry
                          ORDER BY entry ->> 'at' COLLATE "C" DESC LIMIT _count));
END $$;

-- The first page's row is locked first, so daemons take turns.
CREATE FUNCTION audit.assay_index_day(_day text, _entries jsonb[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    month_key text := format('reports/%s.html', left(_day, 7));
    earlier bigint;
BEGIN
    PERFORM audit.assay_index_count('reports/index.html', left(_day, 7), _entries);
    UPDATE audit.assay_index_pages SET reports = audit.assay_index_newest(reports || to_jsonb(_entries), 10)
    WHERE key = 'reports/index.html';

    earlier := audit.assay_index_count(month_key, _day, _entries);
    UPDATE audit.assay_index_pages
    SET tallies = jsonb_set(tallies, ARRAY[_day, 'parts'], to_jsonb((earlier + cardinality(_entries) + 49) / 50))
    WHERE key = month_key;

    INSERT INTO audit.assay_index_pages AS page (key, part, reports)
    SELECT format('reports/%s/index-%s.html', _day, its_part), its_part, jsonb_agg(entry ORDER BY number DESC)
    FROM (SELECT *, (earlier + number + 49) / 50 AS its_part
          FROM unnest(_entries) WITH ORDINALITY AS entries (entry, number)) placed
    GROUP BY its_part
    ON CONFLICT (key) DO UPDATE
    SET revision = page.revision + 1, reports = audit.assay_index_newest(page.reports || excluded.reports, 50);
END $$;

CREATE FUNCTION audit.assay_index_the_news() RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    news record;
BEGIN
    FOR news IN
        WITH taken AS (
            DELETE FROM audit.assay_index_news
            WHERE job_id = ANY (ARRAY(SELECT job_id FROM audit.assay_index_news
                                      ORDER BY job_id LIMIT 1000 FOR UPDATE SKIP LOCKED))
            RETURNING entry, entry ->> 'at' AS at)
        SELECT left(at, 10) AS day, array_agg(entry ORDER BY at COLLATE "C") AS entries FROM taken GROUP BY 1
    LOOP
        PERFORM audit.assay_index_day(news.day, news.entries);
    END LOOP;
END $$;

CREATE FUNCTION audit.assay_take_index_pages(_lease double precision) RETURNS json
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    pages json;
BEGIN
    PERFORM audit.assay_index_the_news();
    WITH taken AS (
        UPDATE audit.assay_index_pages SET takings = takings + 1, lease_until = now() + make_interval(secs => _lease)
        WHERE key = ANY (ARRAY(SELECT key FROM audit.assay_index_pages
                               WHERE published <> revision AND lease_until <= now()
                               ORDER BY lease_until LIMIT 30 FOR UPDATE SKIP LOCKED))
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
