-- Search goes by main text.

CREATE FUNCTION _search_source(page_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN _search_fold(
        (SELECT title FROM _page WHERE id = page_id) || E'\n' || (SELECT _main_text(text, boilerplate) FROM _content WHERE id = page_id)
    );
END $$;

CREATE OR REPLACE FUNCTION _search_index_pages(ids bigint[], known _search_state) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    most integer;
BEGIN
    DELETE FROM _search_member WHERE id = ANY (ids);
    WITH scale AS MATERIALIZED (
        SELECT d.id, d.name, d.rel_lmt, CASE WHEN d.rel_lmt > 0 THEN d.rel_lmt ELSE (
            SELECT coalesce(nullif(max(abs(weight)), 0), 1) FROM _term t WHERE t.version = d.version AND t.domain_id = d.id
        ) END AS unit
        FROM _domain d WHERE d.version = known.version
    ), member AS MATERIALIZED (
        SELECT m.* FROM unnest(ids) page (id), LATERAL (
            SELECT id, domain_id, rel_val, (SELECT extension FROM _host h WHERE h.id = host_id)
            FROM _member WHERE id = page.id OFFSET 0
        ) m
    ), page AS MATERIALIZED (
        SELECT page.*, found.*
        FROM (SELECT id, array_agg(domain_id) AS domain_ids FROM member GROUP BY id) page, LATERAL (
            SELECT coalesce(array_agg(above) FILTER (WHERE is_own), '{}') AS concepts,
                coalesce(array_agg(mentions) FILTER (WHERE is_own), '{}') AS mentions,
                coalesce(array_agg(above) FILTER (WHERE NOT is_own), '{}') AS other_concepts
            FROM (
                SELECT above, is_own,
                    least(sum(occurrences * (1 + (above = ANY (own_concepts))::integer)), 32767)::smallint AS mentions
                FROM (
                    SELECT occurrences, c.domain_id = ANY (page.domain_ids) AS is_own, own_concepts, unnest(lineage) AS above
                    FROM (SELECT unnest(term_ids) AS term_id, unnest(occurrences) AS occurrences FROM _score WHERE id = page.id) hit,
                        LATERAL (SELECT * FROM _search_concept WHERE id = term_id OFFSET 0) c
                ) spread
                GROUP BY above, is_own
            ) summed
        ) found
    ), written AS (
        INSERT INTO _search_member (id, rel_val, standing, vocabulary, domain, meta_domain, concepts, mentions, other_concepts)
        SELECT m.id, m.rel_val, round(1e6 - 1e6 * d.unit / (greatest(m.rel_val - d.rel_lmt, 0) + d.unit)) / 1e6,
            known.vocabulary, d.name, concat(d.name, '/', m.extension), page.concepts, page.mentions, page.other_concepts
        FROM member m JOIN page USING (id) JOIN scale d ON d.id = m.domain_id
    )
    SELECT max(cardinality(domain_ids)), array_agg(id) INTO most, ids FROM page;
    UPDATE _search_state SET most_domains = most WHERE most_domains < most;

    INSERT INTO _search_text (id, folded, lexemes)
    SELECT id, folded, _search_lexemes(folded)
    FROM (
        SELECT id, _search_source(id) AS folded
        FROM _page p
        WHERE id = ANY (ids) AND (SELECT true FROM _search_text t WHERE t.id = p.id) IS NULL
        OFFSET 0
    ) page;
END $$;

-- For pages that a refresh rewrites in place. They stay searchable, and the end of the crawl has their scores copied again.
-- The caller has locked their rows of _page, so no search is indexing them.
CREATE FUNCTION _search_outdate(ids bigint[], rewritten bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE _search_member SET vocabulary = 0 WHERE id = ANY (ids);
    UPDATE _search_text t
    SET (folded, lexemes) = (SELECT fresh, _search_lexemes(fresh) FROM _search_source(t.id) fresh)
    WHERE id = ANY (rewritten);
END $$;

-- From the block that holds most of the query, by preference a long one.
CREATE OR REPLACE FUNCTION _search_snippet(page_id bigint, phrases text[], concepts integer[]) RETURNS text
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    sought text[] := phrases;
    patterns text[];
    content record;
    best record;
    lines text[];
    passage text;
    half text;
    is_cut boolean := false;
BEGIN
    IF concepts <> '{}' THEN  -- only the kinds that this page mentions, however many there are
        sought := phrases || ARRAY(
            SELECT unnest((SELECT c.phrases FROM _search_concept c WHERE c.id = term_id AND c.lineage && concepts))
            FROM (SELECT unnest(term_ids) AS term_id FROM _score WHERE id = page_id) hit
            LIMIT 100
        );
    END IF;
    patterns := ARRAY(SELECT '%' || unnest(sought) || '%');  -- a folded phrase holds no wildcard
    SELECT _main_text(c.text, c.boilerplate) AS text, p.title INTO content
    FROM _content c JOIN _page p USING (id) WHERE id = page_id;

    SELECT number::integer - 1 AS number, (
        SELECT phrase FROM unnest(sought) phrase WHERE strpos(folded, phrase) > 0 LIMIT 1
    ) INTO best
    FROM (
        SELECT * FROM string_to_table((SELECT folded FROM _search_text WHERE id = page_id), E'\n') WITH ORDINALITY line (folded, number)
        WHERE number > 1
        ORDER BY NOT folded LIKE ANY (patterns),
            CASE WHEN cardinality(phrases) > 1 AND folded LIKE ANY (patterns)
                THEN (SELECT count(*) FROM unnest(phrases) phrase WHERE strpos(folded, phrase) > 0)
                ELSE (folded LIKE ANY (patterns[:cardinality(phrases)]))::integer
            END DESC,
            octet_length(folded) < 80, number
        LIMIT 1
    ) line;

    lines := (string_to_array(content.text, E'\n'))[best.number:best.number + 5];
    passage := coalesce(lines[1], content.title);
    -- Marking is slow, so a long block is halved while one half still holds a match. The halves overlap.
    WHILE length(passage) > 600 LOOP
        half := left(passage, length(passage) / 2 + 200);
        IF best.phrase IS NULL OR strpos(_search_fold(left(half, -120)), best.phrase) > 0 THEN
            passage := regexp_replace(half, ' \S{0,30}$', '') || '…';
        ELSE
            passage := regexp_replace(substr(passage, length(passage) / 2 - 80), '^\S{0,30} ', '');
            is_cut := true;
        END IF;
    END LOOP;
    FOR following IN 2..cardinality(lines) LOOP
        EXIT WHEN length(passage) >= 160;
        passage := passage || ' · ' || CASE WHEN length(lines[following]) <= 300 THEN lines[following]
            ELSE regexp_replace(left(lines[following], 300), ' \S{0,30}$', '') || '…' END;
    END LOOP;
    RETURN _search_marked(CASE WHEN is_cut THEN '…' ELSE '' END || passage, sought);
END $$;
