-- Finished jobs, and the chain that seals them. Documents are json, not jsonb, since their text is hashed.
-- The program writes these tables' rows by position: see store/evidence.c.

CREATE TABLE audit.assay_jobs (
    id            uuid PRIMARY KEY,
    run_id        text,
    key           text,
    requested_by  text,
    parameters    json NOT NULL,
    gate          json NOT NULL,
    checkpoints   text[] NOT NULL,
    suites        text[] NOT NULL,
    assets        text[] NOT NULL,
    submitted_at  timestamptz NOT NULL,
    started_at    timestamptz NOT NULL,
    attempts      integer NOT NULL,
    daemon        text NOT NULL,
    finished_at   timestamptz NOT NULL,
    status        text NOT NULL,
    warnings      integer NOT NULL,
    error         text,
    validations   json NOT NULL,
    results       json NOT NULL,
    report_bucket text,
    report_key    text
);
COMMENT ON TABLE audit.assay_jobs IS 'Every finished job, with its verdict';
CREATE INDEX assay_jobs_by_time ON audit.assay_jobs (submitted_at, id);
CREATE INDEX assay_jobs_not_passed ON audit.assay_jobs (status, submitted_at, id) WHERE status <> 'PASS';
CREATE INDEX assay_jobs_by_run_id ON audit.assay_jobs (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX assay_jobs_by_key ON audit.assay_jobs (key) WHERE key IS NOT NULL;

CREATE TABLE audit.assay_check_results (
    job_id           uuid NOT NULL,
    validation       integer NOT NULL,
    position         integer NOT NULL,
    finished_at      timestamptz NOT NULL,
    suite            text,
    suite_version    text,
    datasource       text,
    asset            text,
    expectation_type text,
    column_name      text,
    severity         text,
    blocking         boolean,
    status           text,
    element_count    numeric,
    unexpected_count numeric,
    error            text,
    kwargs           json,
    result           json,
    PRIMARY KEY (job_id, validation, position)
);
COMMENT ON TABLE audit.assay_check_results IS 'One row for every check of every finished job';

CREATE TABLE audit.assay_reports (
    job_id uuid PRIMARY KEY,
    sha256 text NOT NULL,
    html   bytea NOT NULL
);
COMMENT ON TABLE audit.assay_reports IS 'Each finished job''s report, byte for byte';

CREATE TABLE audit.assay_uploads (
    job_id      uuid PRIMARY KEY,
    bucket      text NOT NULL,
    key         text NOT NULL,
    version_id  text,
    sha256      text NOT NULL,
    uploaded_at timestamptz NOT NULL
);
COMMENT ON TABLE audit.assay_uploads IS 'Each report that has reached the bucket';

CREATE TABLE audit.assay_prunings (
    id          uuid PRIMARY KEY,
    through_seq bigint NOT NULL,
    last_record text NOT NULL -- the text that its hash covers: it links to the next record, and proves its time
);
COMMENT ON TABLE audit.assay_prunings IS 'Where retention has cut the start of the chain';

CREATE TABLE audit.assay_chain (
    seq         bigint PRIMARY KEY,
    kind        text NOT NULL,
    subject     uuid NOT NULL,
    recorded_at timestamptz NOT NULL,
    digest      text NOT NULL,
    hash        text NOT NULL
);
COMMENT ON TABLE audit.assay_chain IS 'A hash chain over every verdict, report, upload, succession and pruning';

CREATE TABLE audit.assay_chain_head (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    chain_id uuid NOT NULL DEFAULT gen_random_uuid(),
    seq      bigint NOT NULL DEFAULT 0,
    hash     text NOT NULL DEFAULT ''
);
COMMENT ON TABLE audit.assay_chain_head IS 'The chain''s last record';
INSERT INTO audit.assay_chain_head DEFAULT VALUES;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{jobs, check_results, reports, uploads, prunings, chain}'::text[] LOOP
        EXECUTE format('CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit.%I '
                       'EXECUTE FUNCTION audit.assay_refuse_change()', 'assay_' || name);
    END LOOP;
    -- The default compression would be the slowest part of storing a job.
    IF EXISTS (SELECT FROM pg_settings s WHERE s.name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)) THEN
        EXECUTE 'ALTER TABLE audit.assay_jobs ALTER results SET COMPRESSION lz4, ALTER gate SET COMPRESSION lz4';
        EXECUTE 'ALTER TABLE audit.assay_reports ALTER html SET COMPRESSION lz4';
    END IF;
END $$;

-- What was promised to a caller must outlive a crash, also where the server's default trades that for speed.
CREATE FUNCTION audit.assay_commit_durably() RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END
$$;

CREATE FUNCTION audit.assay_record_text(_previous_hash text, _record audit.assay_chain) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT concat_ws(' ', _previous_hash, _record.seq, _record.kind, _record.subject,
                     to_char(_record.recorded_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), _record.digest)
$$;

-- The head stays locked until the commit, so call this last.
CREATE FUNCTION audit.assay_seal(_subject uuid, _kinds text[], _digests text[])
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    head audit.assay_chain_head;
    link audit.assay_chain;
BEGIN
    PERFORM audit.assay_commit_durably();
    SELECT * INTO STRICT head FROM audit.assay_chain_head WHERE only_row FOR UPDATE;
    FOR i IN 1 .. cardinality(_kinds) LOOP
        link := (head.seq + 1, _kinds[i], _subject, clock_timestamp(), _digests[i], NULL::text);
        link.hash := encode(sha256(convert_to(audit.assay_record_text(head.hash, link), 'UTF8')), 'hex');
        INSERT INTO audit.assay_chain SELECT link.*;
        head.seq := link.seq;
        head.hash := link.hash;
    END LOOP;
    UPDATE audit.assay_chain_head SET seq = head.seq, hash = head.hash WHERE only_row;
END $$;

-- Removes the start of the chain with the jobs whose verdicts it holds. False if another daemon was quicker.
CREATE FUNCTION audit.assay_prune(_pruning audit.assay_prunings, _digest text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    jobs uuid[];
BEGIN
    LOCK TABLE audit.assay_prunings IN SHARE ROW EXCLUSIVE MODE;
    IF NOT EXISTS (SELECT FROM audit.assay_chain WHERE seq = _pruning.through_seq) THEN
        RETURN false;
    END IF;
    PERFORM set_config('assay.pruning', 'on', true);
    jobs := ARRAY(SELECT subject FROM audit.assay_chain WHERE seq <= _pruning.through_seq AND kind = 'verdict');
    DELETE FROM audit.assay_check_results WHERE job_id = ANY (jobs);
    DELETE FROM audit.assay_runs WHERE job_id = ANY (jobs);
    DELETE FROM audit.assay_baselines WHERE job_id = ANY (jobs);
    DELETE FROM audit.assay_reports WHERE job_id = ANY (jobs);
    DELETE FROM audit.assay_uploads WHERE job_id = ANY (jobs);
    DELETE FROM audit.assay_jobs WHERE id = ANY (jobs);
    DELETE FROM audit.assay_prunings
    WHERE id IN (SELECT subject FROM audit.assay_chain WHERE seq <= _pruning.through_seq);
    DELETE FROM audit.assay_chain WHERE seq <= _pruning.through_seq;
    INSERT INTO audit.assay_prunings SELECT _pruning.*;
    PERFORM audit.assay_seal(_pruning.id, '{pruning}', ARRAY[_digest]);
    RETURN true;
END $$;
