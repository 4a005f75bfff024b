-- A single row: the part of OAI identifiers that tells this repository from others. It outlasts a reset.
CREATE TABLE _oai_namespace (
    is_the_row boolean PRIMARY KEY DEFAULT true CHECK (is_the_row),
    name text NOT NULL
);

-- Harvesters may know the identifiers of a repository that an earlier transaction made, or that came from a backup.
-- Any other gets a random domain name, each of whose words starts with a letter, as the OAI identifier format requires.
INSERT INTO _oai_namespace (name)
SELECT CASE
    WHEN (SELECT age(xmin) <> 0 FROM _schema_version) OR (SELECT version IS NOT NULL FROM _crawl) THEN 'ontocrawl'
    ELSE 'r' || left(md5(gen_random_uuid()::text), 16) || '.ontocrawl.invalid'
END;

-- A hash of what a record says, which can change with no new fetch. It starts as null, since this revision changes
-- every record, and harvesters must be given them again.
ALTER TABLE _catalogue ADD digest uuid;
UPDATE _catalogue_state SET signature = '';
