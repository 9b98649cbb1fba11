-- Each quarantine as it was last counted. The evidence is in assay_jobs; a row here may be deleted.

CREATE TABLE audit.assay_quarantines (
    datasource   text,
    name         text,
    size         bigint NOT NULL,
    oldest_at    timestamptz,
    job_id       uuid NOT NULL,
    finished_at  timestamptz NOT NULL,
    added        bigint NOT NULL,
    published_to text,
    published    bigint,
    refusal      text,
    looked_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (datasource, name)
);
COMMENT ON TABLE audit.assay_quarantines IS 'Each quarantine''s size and oldest row, and its last job';

CREATE FUNCTION audit.assay_note_quarantines() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit.assay_quarantines AS known
    SELECT meta ->> 'datasource', q."table", max(q.size), min(q.oldest_at), NEW.id, NEW.finished_at, sum(q.rows),
           string_agg(DISTINCT q.published_to, ', '), sum(q.published), min(q.refusal)
    FROM json_array_elements(NEW.results -> 'validations') AS validation,
         LATERAL (SELECT validation -> 'meta') AS m (meta),
         json_to_record(meta -> 'quarantine') AS q ("table" text, size bigint, oldest_at timestamptz, rows bigint,
                                                    published_to text, published bigint, refusal text)
    WHERE q.size IS NOT NULL
    GROUP BY 1, 2
    ORDER BY 1, 2
    ON CONFLICT (datasource, name) DO UPDATE
    SET (size, oldest_at, job_id, finished_at, added, published_to, published, refusal, looked_at) =
        (excluded.size, excluded.oldest_at, excluded.job_id, excluded.finished_at, excluded.added,
         excluded.published_to, excluded.published, excluded.refusal, excluded.looked_at)
    WHERE known.finished_at <= excluded.finished_at;
    RETURN NULL;
END $$;

CREATE TRIGGER note_quarantines AFTER INSERT ON audit.assay_jobs FOR EACH ROW
WHEN (strpos(NEW.validations::text, '"quarantine":') > 0) EXECUTE FUNCTION audit.assay_note_quarantines();
