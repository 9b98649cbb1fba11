-- Turns every raw column into text, as a plain load of CSV files leaves them.
DO $$
DECLARE
    typed record;
BEGIN
    FOR typed IN
        SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'raw' AND data_type <> 'text'
    LOOP
        EXECUTE format('ALTER TABLE raw.%I ALTER %I TYPE text', typed.table_name, typed.column_name);
    END LOOP;
END
$$;
