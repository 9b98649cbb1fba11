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
    PRIMARY KEY (job_id, kind, target)
);
COMMENT ON TABLE audit.assay_outbox IS 'Deliveries that are still to be made';
CREATE INDEX assay_outbox_by_due ON audit.assay_outbox (kind, due_at);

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
