-- Scores count a page's meaning as well as its terms. These columns are null in what an earlier release scored.

ALTER TABLE _domain
    ADD meaning_language text,  -- null where word vectors play no part
    ADD meaning_weight double precision,
    ADD meaning_exponent double precision;

ALTER TABLE _score
    ADD factors double precision[],  -- by domain id + 1; the strengths of positive terms include it
    ADD meanings double precision[],  -- by domain id + 1; what meaning alone contributes
    ADD summaries bytea;  -- see SUMMARY in crawler/scoring/meaning.py
ALTER TABLE _score ALTER summaries SET STATISTICS 0;

CREATE OR REPLACE VIEW term_hits AS
SELECT p.url, d.name AS domain, t.term, hit.occurrences, t.weight * hit.strength AS contribution
FROM _page p
JOIN _score s USING (id)
CROSS JOIN LATERAL unnest(s.term_ids, s.occurrences, s.strengths) hit (term_id, occurrences, strength)
JOIN _term t ON t.version = s.version AND t.id = hit.term_id
JOIN _domain d ON d.version = t.version AND d.id = t.domain_id
UNION ALL
SELECT p.url, d.name, '(meaning)', 0, s.meanings[d.id + 1]
FROM _page p
JOIN _score s USING (id)
JOIN _domain d USING (version)
WHERE s.meanings[d.id + 1] <> 0;

COMMENT ON VIEW term_hits IS 'One row for each page, domain and matched term, and one where meaning alone adds to the value.';
COMMENT ON COLUMN term_hits.term IS 'The term, as the weight table spells it, or (meaning).';
COMMENT ON COLUMN term_hits.occurrences IS 'Matches of the term and its synonyms in the title and visible text. 0 for (meaning).';
