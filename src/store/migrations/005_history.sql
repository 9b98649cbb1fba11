-- What later jobs need to know of earlier ones. The rows follow from a job's results, and are sealed with its verdict.
-- The program writes them by position: see store/evidence.c.

CREATE TABLE audit.assay_runs (
    job_id      uuid NOT NULL,
    validation  integer NOT NULL,
    series      text NOT NULL,
    finished_at timestamptz NOT NULL,
    figures     json NOT NULL,
    columns     json, -- only if the job passed
    PRIMARY KEY (job_id, validation)
);
COMMENT ON TABLE audit.assay_runs IS 'Each run of a stored checkpoint''s validation, with a figure for every check';
CREATE INDEX assay_runs_by_series ON audit.assay_runs (series, finished_at);
CREATE INDEX assay_runs_passed ON audit.assay_runs (series, finished_at) WHERE columns IS NOT NULL;

CREATE TABLE audit.assay_baselines (
    job_id      uuid NOT NULL,
    validation  integer NOT NULL,
    position    integer NOT NULL,
    series      text NOT NULL,
    check_id    text NOT NULL,
    finished_at timestamptz NOT NULL,
    value       json NOT NULL,
    accepted_by text,
    period      text COLLATE "C" NOT NULL, -- what time the rows are of; of one period, the last value counts
    PRIMARY KEY (job_id, validation, position)
);
COMMENT ON TABLE audit.assay_baselines IS 'The values that history checks have learned';
CREATE INDEX assay_baselines_by_check ON audit.assay_baselines (series, check_id, period);

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit.assay_runs
EXECUTE FUNCTION audit.assay_refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit.assay_baselines
EXECUTE FUNCTION audit.assay_refuse_change();

-- Other scans are off in what follows, so that a plan made for empty tables also reads only the end of an index.

-- Lines of fields with tabs between: for each series its name and the columns of its last passing run, and then its last
-- runs, oldest first, each with its job, time and figures. It comes with the job's claim, so a job of thousands of checks
-- gets fewer runs.
CREATE FUNCTION audit.assay_recent(_gate json) RETURNS text LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    validations json := _gate -> 'validations';
    bytes_each integer := 1000000 / greatest(json_array_length(validations), 1);
BEGIN
    RETURN (
        SELECT string_agg(concat(
            name, E'\t', (SELECT columns FROM audit.assay_runs
                          WHERE series = name AND columns IS NOT NULL ORDER BY finished_at DESC LIMIT 1),
            (SELECT string_agg(concat(E'\n', job_id, E'\t',
                                      to_char(finished_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
                                      E'\t', figures), '' ORDER BY finished_at)
             FROM (SELECT job_id, finished_at, figures, sum(octet_length(figures::text))
                              OVER (ORDER BY finished_at DESC ROWS UNBOUNDED PRECEDING) AS bytes
                   FROM audit.assay_runs WHERE series = name ORDER BY finished_at DESC LIMIT 20) last
             WHERE bytes <= bytes_each)), E'\n')
        FROM json_array_elements(validations) v, json_extract_path_text(v, 'series') name
        WHERE name IS NOT NULL);
END $$;

-- For each [series, check, runs, period] that is wanted, a value for each of the periods before that one, newest
-- first. The period itself counts only if it was accepted. Later ones, oldest first, make up for any that are lacking.
CREATE FUNCTION audit.assay_lessons(_wanted json) RETURNS json LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashagg = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        SELECT json_agg((
            SELECT json_agg(json_build_object('period', period, 'value', last[1], 'accepted', accepted)
                            ORDER BY period > own, CASE WHEN period > own THEN period END, period DESC)
            FROM ((SELECT period, array_agg(value ORDER BY finished_at DESC) AS last, count(accepted_by) > 0 AS accepted
                   FROM audit.assay_baselines WHERE series = wish ->> 0 AND check_id = wish ->> 1 AND period <= own
                   GROUP BY period HAVING period < own OR count(accepted_by) > 0 ORDER BY period DESC)
                  UNION ALL
                  (SELECT period, array_agg(value ORDER BY finished_at DESC), count(accepted_by) > 0
                   FROM audit.assay_baselines WHERE series = wish ->> 0 AND check_id = wish ->> 1 AND period > own
                   GROUP BY period ORDER BY period)
                  LIMIT (wish ->> 2)::integer) periods) ORDER BY number)
        FROM json_array_elements(_wanted) WITH ORDINALITY AS wanted (wish, number), coalesce(wish ->> 3, '~') own);
END $$;

CREATE FUNCTION audit.assay_trend(_series text, _check text, _runs integer) RETURNS json LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        SELECT coalesce(json_agg(json_build_object(
                   'job', job_id, 'at', to_char(finished_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
                   'validation', validation, 'status', kept -> 0, 'figure', kept -> 1,
                   'blocking', kept -> 2) ORDER BY finished_at), '[]')
        FROM (SELECT job_id, validation, finished_at, figures -> _check AS kept FROM audit.assay_runs
              WHERE series = _series ORDER BY finished_at DESC LIMIT _runs) last
        WHERE kept IS NOT NULL);
END $$;
