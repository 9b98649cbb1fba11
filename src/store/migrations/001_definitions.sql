-- Suites and checkpoints. Others write to this schema too, so every name of ours starts with assay_.

-- Guards against accidents. Against intent there is the chain.
CREATE FUNCTION audit.assay_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_setting('assay.pruning', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'audit.% is append-only', TG_TABLE_NAME USING ERRCODE = 'insufficient_privilege';
END $$;

CREATE TABLE audit.assay_versions (
    kind       text NOT NULL CHECK (kind IN ('suite', 'checkpoint')),
    name       text NOT NULL,
    version    text NOT NULL,
    document   text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    created_by text,
    PRIMARY KEY (kind, name, version)
);
COMMENT ON TABLE audit.assay_versions IS 'Every version of a suite or checkpoint that was put or has run';
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit.assay_versions
    EXECUTE FUNCTION audit.assay_refuse_change();

CREATE TABLE audit.assay_definitions (
    kind       text NOT NULL,
    name       text NOT NULL,
    version    text,
    revision   bigint NOT NULL UNIQUE,
    changed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    changed_by text,
    PRIMARY KEY (kind, name)
);
COMMENT ON TABLE audit.assay_definitions IS 'The current version of each name put over the API; NULL once deleted';

-- Gives the version that the name had. The lock makes revisions commit in their order, so a daemon that has seen one
-- has seen all before it.
CREATE FUNCTION audit.assay_define(_kind text, _name text, _version text, _document text, _caller text)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    former text;
BEGIN
    LOCK TABLE audit.assay_definitions IN SHARE ROW EXCLUSIVE MODE;
    SELECT version INTO former FROM audit.assay_definitions WHERE kind = _kind AND name = _name;
    IF former IS NOT DISTINCT FROM _version THEN
        RETURN former;
    END IF;
    IF _version IS NOT NULL THEN
        INSERT INTO audit.assay_versions (kind, name, version, document, created_by)
        VALUES (_kind, _name, _version, _document, _caller) ON CONFLICT DO NOTHING;
    END IF;
    INSERT INTO audit.assay_definitions (kind, name, version, revision, changed_by)
    VALUES (_kind, _name, _version, (SELECT coalesce(max(revision), 0) + 1 FROM audit.assay_definitions), _caller)
    ON CONFLICT (kind, name) DO UPDATE
    SET version = excluded.version, revision = excluded.revision, changed_at = excluded.changed_at,
        changed_by = excluded.changed_by;
    IF _kind = 'checkpoint' AND _version IS NULL THEN
        DELETE FROM audit.assay_checkpoint_verdicts WHERE checkpoint = _name;
    END IF;
    RETURN former;
END $$;
