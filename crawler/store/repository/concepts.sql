-- name: drop_ontologies
WITH ontology AS (
    DELETE FROM _ontology WHERE domain = ANY (%(domains)s)
), concept AS (
    DELETE FROM _concept WHERE id >= 0 AND domain = ANY (%(domains)s) RETURNING id
)
DELETE FROM _concept_ancestor WHERE id IN (TABLE concept);

-- name: drop_links
DELETE FROM _term_concept;
DELETE FROM _concept_ancestor WHERE id < 0;
DELETE FROM _concept WHERE id < 0;

-- name: finish_links
-- Where namesakes have an ancestor in common, the nearest of them counts for it.
INSERT INTO _concept_ancestor (id, ancestor_id, distance) SELECT id, id, 0 FROM _concept WHERE id < 0;
ANALYZE _concept, _concept_ancestor, _term_concept;
UPDATE _term_concept t SET covered = repeated.ids
FROM (
    SELECT term_id, concept_id, array_agg(ancestor_id) AS ids
    FROM (
        SELECT term_id, concept_id, ancestor_id,
            row_number() OVER (PARTITION BY term_id, ancestor_id ORDER BY distance, concept_id) AS place
        FROM _term_concept JOIN _concept_ancestor a ON a.id = concept_id
        WHERE term_id IN (SELECT term_id FROM _term_concept GROUP BY 1 HAVING count(*) > 1)
    ) path
    WHERE place > 1
    GROUP BY 1, 2
) repeated
WHERE (t.term_id, t.concept_id) = (repeated.term_id, repeated.concept_id);

-- name: old_hierarchy
SELECT d.name, b.term, b.broader_term
FROM _broader b JOIN _domain_in_force d ON d.version = b.version AND d.id = b.domain_id
ORDER BY 1, 2, 3;

-- name: focus
SELECT c.label, ARRAY(SELECT DISTINCT term_id FROM _term_lineage WHERE concept_id = ANY (%(ids)s)),
    ARRAY(SELECT term FROM _main_term WHERE concept_id = ANY (%(ids)s))
FROM _concept c WHERE c.id = ANY (%(ids)s)
ORDER BY c.id LIMIT 1;
