-- What a finished job still owes to the outside. An entry commits with the verdict and goes once it is delivered.

CREATE TABLE audit.assay_outbox (
    job_id     uuid NOT NULL,
    kind       text NOT NULL,
    target     text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    due_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    attempts   integer NOT NULL DEFAULT 0,
    refused    boolean NOT NULL DEFAULT false,
    last_error text,
    about      jsonb, -- of an alert: the checkpoints that call for it, each with its status before
    PRIMARY KEY (job_id, kind, target)
);
COMMENT ON TABLE audit.assay_outbox IS 'Deliveries that are still to be made';
CREATE INDEX assay_outbox_by_due ON audit.assay_outbox (kind, due_at);
CREATE INDEX assay_outbox_alerts ON audit.assay_outbox (target, created_at) WHERE kind = 'alert';

-- Keeps other daemons off the entry for a while. Losing that in a crash costs only a second delivery.
CREATE FUNCTION audit.assay_take_delivery(_kind text, _lease double precision)
RETURNS SETOF audit.assay_outbox LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    RETURN QUERY
    UPDATE audit.assay_outbox SET due_at = now() + make_interval(secs => _lease), attempts = attempts + 1
    WHERE (job_id, kind, target) = (SELECT job_id, kind, target FROM audit.assay_outbox
                                    WHERE kind = _kind AND due_at <= now()
                                    ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING *;
END $$;

-- One alert for each target. It is called under the chain's lock, before the checkpoints' verdicts are replaced, so
-- that two jobs never tell of the same change. A first verdict is a change unless it is PASS.
CREATE FUNCTION audit.assay_queue_alerts(_job_id uuid, _started_at timestamptz, _alerts json) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit.assay_outbox (job_id, kind, target, about)
    SELECT _job_id, 'alert', a.target, jsonb_object_agg(checkpoint, old.status)
    FROM json_to_recordset(_alerts) AS a (checkpoint text, target text, status text, only_if_changed boolean)
    LEFT JOIN audit.assay_checkpoint_verdicts old USING (checkpoint)
    WHERE NOT only_if_changed
       OR a.status <> coalesce(old.status, 'PASS') AND NOT audit.assay_is_overtaken(a.status, _started_at, old)
    GROUP BY a.target;
END $$;

-- A target's alerts go in order, so that a recovery never arrives before its failure. Only one that the receiver has
-- refused can be overtaken.
CREATE FUNCTION audit.assay_take_alert(_target text, _lease double precision)
RETURNS SETOF audit.assay_outbox LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    RETURN QUERY
    UPDATE audit.assay_outbox SET due_at = now() + make_interval(secs => _lease), attempts = attempts + 1
    WHERE (job_id, kind, target) = (SELECT job_id, kind, target FROM audit.assay_outbox
                                    WHERE kind = 'alert' AND target = _target AND (NOT refused OR due_at <= now())
                                    ORDER BY created_at LIMIT 1)
      AND due_at <= now()
    RETURNING *;
END $$;

CREATE FUNCTION audit.assay_record_upload(_upload audit.assay_uploads, _digest text)
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM audit.assay_outbox WHERE job_id = _upload.job_id AND kind = 'report';
    IF FOUND THEN
        INSERT INTO audit.assay_uploads SELECT _upload.*;
        PERFORM audit.assay_seal(_upload.job_id, '{upload}', ARRAY[_digest]);
    END IF;
END $$;

-- Adds the row to audit.pipeline_run_log, and says why if it cannot. The table may be someone else's, so the values go
-- as untyped literals, which fit whatever types it has. A table that is only locked is tried again from the outbox.
CREATE FUNCTION audit.assay_log_run(_job audit.assay_jobs, OUT refusal text, OUT locked boolean)
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
BEGIN
    EXECUTE format('INSERT INTO audit.pipeline_run_log (run_id, module_name, status, metadata, ran_at) '
                   'VALUES (%L, %L, %L, %L, %L)',
                   coalesce(_job.run_id, _job.id::text), 'quality',
                   CASE _job.status WHEN 'PASS' THEN 'PASS' ELSE 'FAIL' END, _job.validations, _job.finished_at);
    SET CONSTRAINTS ALL IMMEDIATE;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    refusal := SQLERRM;
    locked := SQLSTATE IN ('55P03', '40P01');
END $$;

CREATE FUNCTION audit.assay_log_run_later(_job_id uuid, OUT refusal text, OUT locked boolean) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM audit.assay_outbox WHERE job_id = _job_id AND kind = 'run_log' FOR UPDATE;
    IF FOUND THEN
        SELECT l.* INTO refusal, locked FROM audit.assay_jobs j, audit.assay_log_run(j) l WHERE j.id = _job_id;
        DELETE FROM audit.assay_outbox WHERE job_id = _job_id AND kind = 'run_log' AND locked IS NOT TRUE;
    END IF;
END $$;
