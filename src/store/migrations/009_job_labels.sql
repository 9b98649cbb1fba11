-- What the console's lists read.

-- Finds the newest jobs of a checkpoint, a suite or an asset at once, however many there are and however old. An index
-- on assay_jobs could find them all, or walk all jobs in order, but not both.
CREATE TABLE audit.assay_job_labels (
    label        bytea,
    submitted_at timestamptz,
    id           uuid,
    status       text NOT NULL,
    PRIMARY KEY (label, submitted_at, id) INCLUDE (status)
);
COMMENT ON TABLE audit.assay_job_labels IS 'An index of finished jobs by checkpoint, suite and asset';

-- A name may be too long for an index.
CREATE FUNCTION audit.assay_label(_kind text, _name text) RETURNS bytea LANGUAGE sql STABLE AS $$
    SELECT substr(sha256(convert_to(_kind || ' ' || _name, 'UTF8')), 1, 16)
$$;

CREATE FUNCTION audit.assay_labels(_job audit.assay_jobs) RETURNS SETOF bytea LANGUAGE sql STABLE AS $$
    SELECT audit.assay_label('checkpoint', unnest(_job.checkpoints))
    UNION ALL SELECT audit.assay_label('suite', unnest(_job.suites))
    UNION ALL SELECT audit.assay_label('asset', unnest(_job.assets))
$$;

CREATE FUNCTION audit.assay_keep_labels() RETURNS trigger
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO audit.assay_job_labels
        SELECT label, NEW.submitted_at, NEW.id, NEW.status FROM audit.assay_labels(NEW) label
        WHERE label IS NOT NULL ON CONFLICT DO NOTHING;
    ELSE
        DELETE FROM audit.assay_job_labels
        WHERE label = ANY (ARRAY(SELECT * FROM audit.assay_labels(OLD))) AND submitted_at = OLD.submitted_at
          AND id = OLD.id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_labels AFTER INSERT OR DELETE ON audit.assay_jobs
FOR EACH ROW EXECUTE FUNCTION audit.assay_keep_labels();

-- As overview_checkpoints() in store/overview.h describes it. Compiling this would take longer than running it.
CREATE FUNCTION audit.assay_checkpoint_states(_names json) RETURNS json
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT coalesce(json_agg(c ORDER BY number), '[]') FROM (
        SELECT number, name, job_id AS job, run_id, status, share -> 'warnings' AS warnings,
               extract(epoch FROM now() - finished_at)::bigint AS age_seconds,
               to_char(passed_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS passed_at,
               share -> 'rows' ->> 0 AS rows, json_array_length(share -> 'rows') - 1 AS other_rows,
               (SELECT string_agg(left(r.status, 1) || r.job_id::text, ' ') FROM unnest(recent) r) AS recent,
               name IN (SELECT unnest(checkpoints) FROM audit.assay_queue) AS is_under_way,
               (SELECT max((SELECT changed_at FROM audit.assay_succession s WHERE (s.kind, s.name) = (d.kind, d.name)
                            ORDER BY position DESC LIMIT 1))
                FROM (SELECT 'checkpoint', name UNION ALL SELECT 'suite', json_array_elements_text(share -> 'suites'))
                    AS d (kind, name)) > coalesce(submitted_at, finished_at) AS has_changed
        FROM json_array_elements_text(_names) WITH ORDINALITY AS names (name, number)
        LEFT JOIN audit.assay_checkpoint_verdicts ON checkpoint = name
        LEFT JOIN LATERAL (SELECT run_id, submitted_at FROM audit.assay_jobs WHERE id = job_id LIMIT 1) j ON true) c);
END $$;
