-- The concepts of the active domains. No score depends on them, so they change without a new version.

-- Each ontology whose concepts are stored.
CREATE TABLE _ontology (
    domain text PRIMARY KEY,
    digest text NOT NULL  -- of its outline
);

CREATE TABLE _concept (
    id integer PRIMARY KEY,  -- below 0: it stands for a term that no ontology has, whose id is -1 minus this
    is_key_word boolean NOT NULL DEFAULT false,  -- such a term that the compiler added; the views leave it out
    domain text NOT NULL,
    iri text NOT NULL,
    label text NOT NULL,
    names text[] NOT NULL  -- as a weight table would spell them; the preferred one first
);
CREATE INDEX ON _concept USING hash (iri);  -- a btree refuses long keys
CREATE INDEX ON _concept USING hash (lower(label));

-- Each concept with itself, and with every concept above it. A recursive view would be quick in only one direction.
CREATE TABLE _concept_ancestor (
    id integer NOT NULL,
    ancestor_id integer NOT NULL,
    distance integer NOT NULL
);
CREATE INDEX ON _concept_ancestor (id);
CREATE INDEX ON _concept_ancestor (ancestor_id);

-- The concepts that each active term stands for. Namesakes share a term.
CREATE TABLE _term_concept (
    term_id integer NOT NULL,
    concept_id integer NOT NULL,
    is_main boolean NOT NULL,  -- true for one term of each concept that has any
    covered integer[]  -- ancestors for which the term already counts through a namesake
);
CREATE INDEX ON _term_concept (term_id);
CREATE INDEX ON _term_concept (concept_id);

ALTER TABLE _crawl
    ADD concept_digest text,  -- of all that _term_concept was worked out from
    ADD awaits_ontologies boolean NOT NULL DEFAULT false;  -- a migration has run, which cannot read the project's files

-- Each term with every concept that it counts for, once.
CREATE VIEW _term_lineage AS
SELECT t.term_id, a.ancestor_id AS concept_id, a.distance
FROM _term_concept t
JOIN _concept_ancestor a ON a.id = t.concept_id
WHERE t.covered IS NULL OR a.ancestor_id <> ALL (t.covered);

CREATE VIEW _main_term AS
SELECT l.concept_id, t.term
FROM _term_concept l
JOIN _term t ON t.version = (SELECT version FROM _crawl) AND t.id = l.term_id
WHERE l.is_main;

CREATE VIEW concepts AS
SELECT c.domain, c.iri, c.label, t.term
FROM _concept c
LEFT JOIN _main_term t ON t.concept_id = c.id
WHERE NOT c.is_key_word;

COMMENT ON VIEW concepts IS 'One row for each concept of a domain''s ontology, and for each term of your own.';
COMMENT ON COLUMN concepts.domain IS 'The domain.';
COMMENT ON COLUMN concepts.iri IS 'The IRI that the ontology gives it, or one made from the domain and your term.';
COMMENT ON COLUMN concepts.label IS 'The preferred label, with any qualifier. Several concepts may have the same.';
COMMENT ON COLUMN concepts.term IS 'Its term in the weight table; null if it has none.';

CREATE VIEW concept_ancestors AS
SELECT c.domain, c.iri, above.iri AS ancestor_iri, a.distance
FROM _concept_ancestor a
JOIN _concept c ON c.id = a.id
JOIN _concept above ON above.id = a.ancestor_id
WHERE a.distance > 0;

COMMENT ON VIEW concept_ancestors IS 'One row for each concept and each other concept above it, at any distance.';
COMMENT ON COLUMN concept_ancestors.domain IS 'The domain.';
COMMENT ON COLUMN concept_ancestors.iri IS 'The narrower concept.';
COMMENT ON COLUMN concept_ancestors.ancestor_iri IS 'The broader concept.';
COMMENT ON COLUMN concept_ancestors.distance IS 'The fewest steps between them: 1 for a parent.';

-- It groups by the two keys alone, on which the other columns depend. Naming p among the hits makes the planner find
-- a page once, and not once for each hit.
CREATE VIEW page_concepts AS
SELECT p.url, c.domain, c.iri, c.label, sum(hit.occurrences) AS occurrences, bool_or(l.distance = 0) AS direct
FROM _page p
JOIN _score s ON s.id = p.id
CROSS JOIN LATERAL (SELECT unnest(s.term_ids) AS term_id, unnest(s.occurrences) AS occurrences WHERE s.id = p.id) hit
JOIN _term_lineage l ON l.term_id = hit.term_id
JOIN _concept c ON c.id = l.concept_id
WHERE NOT c.is_key_word
GROUP BY p.id, c.id;

COMMENT ON VIEW page_concepts IS 'One row for each fetched page and each concept that it mentions, itself or by a narrower one.';
COMMENT ON COLUMN page_concepts.url IS 'The page.';
COMMENT ON COLUMN page_concepts.domain IS 'The concept''s domain. The page need not be in its repository.';
COMMENT ON COLUMN page_concepts.iri IS 'The concept.';
COMMENT ON COLUMN page_concepts.label IS 'The concept''s preferred label.';
COMMENT ON COLUMN page_concepts.occurrences IS 'Matches of the concept and of all below it, each counted once.';
COMMENT ON COLUMN page_concepts.direct IS 'False where only narrower concepts were matched.';

CREATE OR REPLACE VIEW hierarchy AS
WITH RECURSIVE step (id, above) AS (
    SELECT a.id, a.ancestor_id FROM _concept_ancestor a WHERE a.distance = 1
    UNION  -- which ends at a cycle
    SELECT step.id, a.ancestor_id
    FROM step JOIN _concept_ancestor a ON a.id = step.above AND a.distance = 1
    WHERE NOT EXISTS (SELECT FROM _term_concept t WHERE t.concept_id = step.above)
)
SELECT DISTINCT c.domain, narrower.term, broader.term AS broader_term
FROM step
JOIN _concept c ON c.id = step.id
JOIN _main_term narrower ON narrower.concept_id = step.id
JOIN _main_term broader ON broader.concept_id = step.above
WHERE narrower.term <> broader.term;

COMMENT ON VIEW hierarchy IS 'One row for each active term and each term just above it. Namesakes share a term, so roll up with concept_ancestors.';

DROP TABLE _broader;
