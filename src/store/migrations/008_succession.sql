-- assay_versions has each version once, so it cannot tell who went back to an earlier one.
CREATE TABLE audit.assay_succession (
    position   bigint GENERATED ALWAYS AS IDENTITY,
    kind       text NOT NULL,
    name       text NOT NULL,
    version    text,
    changed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    changed_by text,
    id         uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    PRIMARY KEY (kind, name, position)
);
COMMENT ON TABLE audit.assay_succession IS
    'Each time that a version came into force: by a token, or by a file if changed_by is NULL. NULL is a deletion';
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit.assay_succession
    EXECUTE FUNCTION audit.assay_refuse_change();

-- The fields are spelled as store/inspection.c reads them back, and joined as in store/digest.h.
CREATE FUNCTION audit.assay_seal_succession() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM audit.assay_seal(NEW.id, '{succession}', ARRAY[encode(sha256(convert_to(string_agg(
        coalesce(octet_length(field) || ':' || field, '-') || ',', '' ORDER BY number), 'UTF8')), 'hex')])
    FROM unnest(ARRAY[NEW.position::text, NEW.kind, NEW.name, NEW.version,
                      to_char(NEW.changed_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), NEW.changed_by,
                      NEW.id::text]) WITH ORDINALITY AS fields (field, number);
    RETURN NULL;
END $$;
CREATE TRIGGER seal AFTER INSERT ON audit.assay_succession
    FOR EACH ROW EXECUTE FUNCTION audit.assay_seal_succession();

CREATE FUNCTION audit.assay_note_succession() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit.assay_succession (kind, name, version, changed_at, changed_by)
    VALUES (NEW.kind, NEW.name, NEW.version, NEW.changed_at, NEW.changed_by);
    RETURN NULL;
END $$;
CREATE TRIGGER succession AFTER INSERT OR UPDATE ON audit.assay_definitions
    FOR EACH ROW EXECUTE FUNCTION audit.assay_note_succession();
