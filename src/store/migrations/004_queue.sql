-- A job's life. It is in the queue from its acceptance until the commit that puts it in assay_jobs.
--
-- Each step is one call, so it takes one round trip, its plans are kept even behind a transaction pooler, and a daemon
-- that freezes holds no lock. Sequential scans are off because a plan made for an empty queue would be kept, and would
-- then read every dead row.

CREATE TABLE audit.assay_queue (
    id           uuid PRIMARY KEY,
    run_id       text,
    key          text UNIQUE,
    requested_by text,
    parameters   json NOT NULL,
    gate         json NOT NULL,
    checkpoints  text[] NOT NULL,
    suites       text[] NOT NULL,
    assets       text[] NOT NULL,
    submitted_at timestamptz NOT NULL,
    started_at   timestamptz,
    attempts     integer NOT NULL,
    daemon       text,
    lease_until  timestamptz,
    lapses       integer NOT NULL,
    cancelled    boolean NOT NULL,
    lane         text NOT NULL,
    request_hash text
);
COMMENT ON TABLE audit.assay_queue IS 'Jobs that are queued or running';
CREATE INDEX assay_queue_by_lane ON audit.assay_queue (lane, submitted_at);

CREATE VIEW audit.assay_all_jobs AS
SELECT id, state, status, warnings, error, run_id, j.key, requested_by, checkpoints, suites, assets, attempts,
       submitted_at, started_at, finished_at, validations,
       CASE WHEN state <> 'finished' THEN NULL
            WHEN report_key IS NULL THEN 'off'
            WHEN u.job_id IS NOT NULL THEN 'done'
            WHEN (SELECT bool_or(refused) FROM audit.assay_outbox WHERE job_id = id AND kind = 'report') THEN 'failed'
            ELSE 'pending' END AS report_upload,
       coalesce(u.bucket, report_bucket) AS report_bucket, coalesce(u.key, report_key) AS report_key
FROM (SELECT id, 'finished'::text AS state, status, warnings, error, run_id, key, requested_by, checkpoints, suites,
             assets, attempts, submitted_at, started_at, finished_at, validations, report_bucket, report_key
      FROM audit.assay_jobs
      UNION ALL
      SELECT id, CASE WHEN lease_until > now() THEN 'running' ELSE 'queued' END, NULL::text, 0, NULL::text, run_id, key,
             requested_by, checkpoints, suites, assets, attempts, submitted_at, started_at, NULL::timestamptz,
             '[]'::json, NULL::text, NULL::text
      FROM audit.assay_queue) j
LEFT JOIN audit.assay_uploads u ON u.job_id = id;
COMMENT ON VIEW audit.assay_all_jobs IS 'Every job, finished or not';

-- Planning the view costs a poll more than reading it.
CREATE FUNCTION audit.assay_job(_id uuid) RETURNS SETOF audit.assay_all_jobs
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT * FROM audit.assay_all_jobs WHERE id = _id;
END $$;

CREATE TABLE audit.assay_job_totals (
    status  text,
    up_to   numeric,
    jobs    bigint NOT NULL DEFAULT 0,
    seconds double precision NOT NULL DEFAULT 0,
    PRIMARY KEY (status, up_to)
);
COMMENT ON TABLE audit.assay_job_totals IS 'Jobs ever finished, by status and by the seconds that they ran';
INSERT INTO audit.assay_job_totals (status, up_to)
SELECT status, up_to
FROM unnest('{PASS, FAIL, ERROR}'::text[]) status,
     unnest('{0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 900, 3600, NaN}'::numeric[]) up_to; -- NaN sorts last

CREATE TYPE audit.assay_verdict AS (job_id uuid, finished_at timestamptz, status text);
CREATE TABLE audit.assay_checkpoint_verdicts (
    checkpoint  text PRIMARY KEY,
    job_id      uuid NOT NULL,
    status      text NOT NULL,
    started_at  timestamptz NOT NULL,
    finished_at timestamptz NOT NULL,
    passed_at   timestamptz,
    recent      audit.assay_verdict[] NOT NULL, -- the last 20, newest first
    share       json -- its part of that job: see checks/shares.h
);
COMMENT ON TABLE audit.assay_checkpoint_verdicts IS 'Each checkpoint''s last verdict, and when it last passed';

-- A slow job's PASS is of older data than a failure that overtook it.
CREATE FUNCTION audit.assay_is_overtaken(_status text, _started_at timestamptz, _last audit.assay_checkpoint_verdicts)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT (_status = 'PASS' AND _last.status <> 'PASS' AND _started_at < _last.started_at) IS TRUE
$$;

-- With a daemon, the job is that daemon's to run at once. `job` is the new job, or the one that has the key.
CREATE FUNCTION audit.assay_accept(_job json, _revision bigint, _daemon text, _lease double precision,
                                   _max_queue integer, _announce boolean, OUT outcome text, OUT job audit.assay_queue)
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    fresh audit.assay_queue := json_populate_record(NULL::audit.assay_queue, _job);
BEGIN
    LOOP
        IF fresh.key IS NOT NULL THEN
            SELECT * INTO job FROM audit.assay_queue WHERE key = fresh.key;
        END IF;
        IF job.id IS NOT NULL THEN
            outcome := CASE job.request_hash WHEN fresh.request_hash THEN 'repeated' ELSE 'conflict' END;
        ELSIF _revision <> (SELECT coalesce(max(revision), 0) FROM audit.assay_definitions) THEN
            outcome := 'stale';
        ELSIF EXISTS (SELECT FROM json_array_elements(fresh.gate -> 'definitions') d
                      WHERE (SELECT true FROM audit.assay_versions
                             WHERE (kind, name, version) = (d ->> 'kind', d ->> 'name', d ->> 'version')) IS NULL) THEN
            outcome := 'unknown_version';
        ELSIF _daemon IS NULL AND
              (SELECT count(*) FROM audit.assay_queue WHERE lane = fresh.lane AND daemon IS NULL) >= _max_queue THEN
            outcome := 'full';
        END IF;
        EXIT WHEN outcome IS NOT NULL;

        INSERT INTO audit.assay_queue
        VALUES (fresh.id, fresh.run_id, fresh.key, fresh.requested_by, fresh.parameters, fresh.gate, fresh.checkpoints,
                fresh.suites, fresh.assets, now(), CASE WHEN _daemon IS NOT NULL THEN now() END,
                (_daemon IS NOT NULL)::integer, _daemon,
                CASE WHEN _daemon IS NOT NULL THEN clock_timestamp() + make_interval(secs => _lease) END,
                0, false, fresh.lane, fresh.request_hash)
        ON CONFLICT (key) DO NOTHING
        RETURNING * INTO job;
        IF FOUND THEN
            outcome := 'accepted';
            PERFORM audit.assay_commit_durably(), CASE WHEN _announce THEN pg_notify('assay', '') END;
            EXIT;
        END IF;
    END LOOP;
END $$;

-- The daemon and the count of attempts are the fence: they must be the same when the job finishes.
CREATE FUNCTION audit.assay_lease(_id uuid, _daemon text, _lease double precision)
RETURNS SETOF audit.assay_queue
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    UPDATE audit.assay_queue
    SET lapses = lapses + (daemon IS NOT NULL)::integer, attempts = attempts + 1, daemon = _daemon,
        started_at = clock_timestamp(), lease_until = clock_timestamp() + make_interval(secs => _lease)
    WHERE id = _id AND (daemon IS NULL OR lease_until < now())
    RETURNING *;
END $$;

-- The lane's oldest job that nobody holds, but for those that the daemon still runs and those that would then have
-- lapsed more than _max_lapses times. A claim lost in a crash costs only the attempt.
CREATE FUNCTION audit.assay_claim(_lane text, _daemon text, _lease double precision, _held uuid[], _max_lapses integer)
RETURNS SETOF audit.assay_queue
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    chosen uuid;
BEGIN
    SET LOCAL synchronous_commit = off;
    SELECT id INTO chosen FROM audit.assay_queue
    WHERE lane = _lane AND (daemon IS NULL OR lease_until < now()) AND id <> ALL (_held)
      AND lapses + (daemon IS NOT NULL)::integer <= _max_lapses
    ORDER BY submitted_at LIMIT 1 FOR UPDATE SKIP LOCKED;
    IF FOUND THEN
        RETURN QUERY SELECT * FROM audit.assay_lease(chosen, _daemon, _lease);
    END IF;
END $$;

-- Gives the job to the daemon if nobody holds it, so that it ends without waiting for its turn.
CREATE FUNCTION audit.assay_cancel(_id uuid, _daemon text, _lease double precision)
RETURNS SETOF audit.assay_queue LANGUAGE plpgsql AS $$
BEGIN
    UPDATE audit.assay_queue SET cancelled = true WHERE id = _id;
    IF FOUND THEN
        PERFORM audit.assay_commit_durably(), pg_notify('assay', '');
        RETURN QUERY SELECT * FROM audit.assay_lease(_id, _daemon, _lease);
    END IF;
END $$;

-- Renews the daemon's leases, and tells it all that it must act on.
CREATE FUNCTION audit.assay_heartbeat(_daemon text, _lease double precision, _held uuid[], _awaited uuid[])
RETURNS TABLE (news text, subject text)
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    UPDATE audit.assay_queue SET lease_until = clock_timestamp() + make_interval(secs => _lease)
    WHERE id = ANY (ARRAY(SELECT id FROM audit.assay_queue
                          WHERE id = ANY (_held) AND daemon = _daemon
                            AND lease_until < now() + make_interval(secs => _lease * 0.8)
                          FOR UPDATE SKIP LOCKED));
    RETURN QUERY
    SELECT 'schema', max(version)::text FROM audit.assay_migrations
    UNION ALL
    SELECT CASE WHEN q.daemon = _daemon THEN 'cancelled' ELSE 'lost' END, held::text
    FROM unnest(_held) held LEFT JOIN audit.assay_queue q ON q.id = held
    WHERE q.cancelled OR q.daemon IS DISTINCT FROM _daemon
    UNION ALL
    SELECT 'finished', awaited::text FROM unnest(_awaited) awaited
    WHERE NOT EXISTS (SELECT FROM audit.assay_queue WHERE id = awaited)
    UNION ALL
    SELECT DISTINCT 'waiting', lane FROM audit.assay_queue WHERE daemon IS NULL OR lease_until < now();
END $$;

-- `recorded` is false if the job is no longer this attempt's. Calling again after a lost reply is safe.
CREATE FUNCTION audit.assay_finish(_job audit.assay_jobs, _checks audit.assay_check_results[], _digest text,
                                   _html bytea, _html_sha256 text, _upload_to text, _verdicts json,
                                   _runs text, _baselines text, _alerts json,
                                   OUT recorded boolean, OUT run_log_refusal text)
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    locked boolean;
    took numeric := extract(epoch FROM _job.finished_at - _job.started_at);
BEGIN
    DELETE FROM audit.assay_queue WHERE id = _job.id AND daemon = _job.daemon AND attempts = _job.attempts;
    IF NOT FOUND THEN
        recorded := EXISTS (SELECT FROM audit.assay_jobs
                            WHERE id = _job.id AND daemon = _job.daemon AND attempts = _job.attempts);
        RETURN;
    END IF;
    recorded := true;

    INSERT INTO audit.assay_jobs SELECT _job.*;
    INSERT INTO audit.assay_check_results SELECT * FROM unnest(_checks);
    IF _runs <> '{}' THEN
        INSERT INTO audit.assay_runs SELECT * FROM unnest(_runs::audit.assay_runs[]);
    END IF;
    IF _baselines <> '{}' THEN
        INSERT INTO audit.assay_baselines SELECT * FROM unnest(_baselines::audit.assay_baselines[]);
    END IF;
    INSERT INTO audit.assay_reports VALUES (_job.id, _html_sha256, _html);
    IF _upload_to IS NOT NULL THEN
        INSERT INTO audit.assay_outbox (job_id, kind, target) VALUES (_job.id, 'report', _upload_to);
    END IF;
    SELECT * INTO run_log_refusal, locked FROM audit.assay_log_run(_job);
    IF locked THEN
        INSERT INTO audit.assay_outbox (job_id, kind, target) VALUES (_job.id, 'run_log', 'audit.pipeline_run_log');
    END IF;

    -- Every job writes the rows below. Under the chain's lock, they cannot deadlock.
    PERFORM pg_notify('assay', _job.id::text),
            audit.assay_seal(_job.id, '{verdict, report}', ARRAY[_digest, _html_sha256]);
    UPDATE audit.assay_job_totals SET jobs = jobs + 1, seconds = seconds + took
    WHERE status = _job.status
      AND up_to = (SELECT min(up_to) FROM audit.assay_job_totals WHERE status = _job.status AND up_to >= took);
    IF _alerts IS NOT NULL THEN
        PERFORM audit.assay_queue_alerts(_job.id, _job.started_at, _alerts);
    END IF;
    INSERT INTO audit.assay_checkpoint_verdicts AS old
    SELECT key, _job.id, value, _job.started_at, _job.finished_at, CASE value WHEN 'PASS' THEN _job.finished_at END,
           ARRAY[(_job.id, _job.finished_at, value)::audit.assay_verdict], _verdicts -> key
    -- A job that could not even be read has no results, and is still its checkpoints' last word.
    FROM (SELECT DISTINCT unnest(_job.checkpoints)) named (key), coalesce(_verdicts -> key ->> 'status', 'ERROR') value
    ON CONFLICT (checkpoint) DO UPDATE
    SET job_id = excluded.job_id, status = excluded.status, started_at = excluded.started_at,
        finished_at = excluded.finished_at, passed_at = coalesce(excluded.passed_at, old.passed_at),
        recent = excluded.recent || old.recent[:19], share = excluded.share
    WHERE NOT audit.assay_is_overtaken(excluded.status, excluded.started_at, old);
END $$;
