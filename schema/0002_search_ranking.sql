-- The search itself. docs/reference/search.md explains the rank.

-- BM25 of every page that has a sought word or, under expansion, mentions a concept that the words name.
-- Each word has a bit, which a page gets by holding it. 30 places up is the bit that it gets through a concept.
CREATE FUNCTION _search_scores(terms _search_term[], expand boolean, title_key bigint)
RETURNS TABLE (id bigint, tier integer, score double precision)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    k1 constant float8 := 1.5;
    b constant float8 := 0.75;
    title_weight constant float8 := 0.25;
    concept_weight constant float8 := 0.7;  -- where it stands in for a word
    extra_concept_weight constant float8 := 0.2;  -- where the page has that word too
    is_sentence boolean := (terms[1]).is_in_sentence;  -- a long page may have all its words by chance, so that earns no tier
    all_pages float8 := (SELECT pages FROM _search_state);
    per_word float8 := k1 * b / (SELECT mean_length FROM _search_state);
BEGIN
    RETURN QUERY
    WITH term AS MATERIALIZED (
        SELECT place, keys, repeats, 1::bigint << least(dense_rank() OVER (ORDER BY choice, CASE WHEN NOT is_either THEN keys END) - 1, 29)::integer AS bit
        FROM (
            SELECT DISTINCT ON (keys, either) *, count(*) OVER (PARTITION BY keys, either) AS repeats
            FROM (SELECT *, CASE WHEN is_either THEN choice END AS either FROM unnest(terms) WHERE is_sought) typed
            ORDER BY keys, either, place
        ) sought
    ), word_list AS (
        SELECT bit, grade, ids, lengths,
            (grades[grade] + coalesce(grades[grade + 1] - 1, 100)) / 2::float8 AS times,
            least(repeats, 3) * _search_rarity(sum(cardinality(ids) * least(grade, 1)) OVER (PARTITION BY bit, term.keys), all_pages) AS rarity
        FROM term, _search_grades() grades, generate_series(0, cardinality(grades)) grade, LATERAL (
            SELECT array_agg(t.id) AS ids, array_agg(t.length) AS lengths
            FROM _search_text t WHERE t.keys && ARRAY(SELECT unnest(term.keys) + grade)
        ) found
    ), concept_list AS (
        SELECT bits, ids, counts, _search_rarity(cardinality(ids), all_pages) AS rarity
        FROM (
            SELECT concept, bit_or(bit) AS bits
            FROM unnest(terms) name JOIN term ON term.place BETWEEN name.place AND name.last_place, unnest(name.concepts) concept
            WHERE expand GROUP BY 1
        ) named, LATERAL (
            SELECT array_agg(m.id) AS ids, array_agg(mentions[array_position(concepts, concept)]) AS counts
            FROM _search_member m WHERE is_first AND concepts @> ARRAY[concept]
        ) found
    ), posting (id, bits, score, concept_score) AS (
        SELECT unnest(ids), bit, rarity * times / (times + k1 * (1 - b) + per_word * unnest(lengths)), 0::float8
        FROM word_list WHERE grade > 0
        UNION ALL
        SELECT unnest(ids), 0, rarity * title_weight, 0 FROM word_list WHERE grade = 0
        UNION ALL
        SELECT id, bits << 30, score * is_compound::integer * concept_weight, score * (NOT is_compound)::integer
        FROM (  -- a name of several words says more than its words do
            SELECT unnest(ids) AS id, bits, bit_count(bits::bit(64)) > 1 AS is_compound, rarity * (1 - 2 * k1 / (2 * k1 + unnest(counts))) AS score
            FROM concept_list
        ) mention
        UNION ALL
        SELECT _search_pages_with(ARRAY[title_key + whole]), 1::bigint << (60 + whole), 0, 0 FROM generate_series(0, 1) whole
    ), page AS (
        SELECT id, bit_or(bits) AS bits, sum(score) AS score, sum(concept_score) AS concept_score FROM posting GROUP BY id
    )
    SELECT id, CASE
        WHEN bits >= 1::bigint << 61 THEN 4
        WHEN bits >= 1::bigint << 60 THEN 3
        WHEN is_sentence THEN 0
        WHEN bits & every = every THEN 2
        WHEN (bits | (bits >> 30)) & every = every THEN 1
        ELSE 0
    END, round(1e9 * (  -- so that the order of the sum cannot break a tie
        score + concept_score * CASE WHEN (bits >> 30) & ~bits & every = 0 THEN extra_concept_weight ELSE concept_weight END
    )) / 1e9
    FROM page, (SELECT bit_or(bit) AS every FROM term) sought;
END $$;

-- What the best pages gain, once they are read, for having the words as typed, side by side, and near each other.
CREATE FUNCTION _search_closeness(page_id bigint, terms _search_term[], OUT as_typed float8, OUT adjacent float8, OUT near float8)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    page text := (SELECT substr(folded, 1, 100000) FROM _search_text WHERE id = page_id);
BEGIN
    SELECT coalesce(sum(rarity) FILTER (WHERE NOT is_stop_word AND strpos(page, ' ' || word || ' ') > 0), 0),
        coalesce(sum(least(rarity, next_rarity)) FILTER (WHERE strpos(page, ' ' || word || ' ' || next || ' ') > 0), 0)
    INTO as_typed, adjacent
    FROM (
        SELECT word, rarity, is_stop_word, lead(word) OVER run AS next, lead(rarity) OVER run AS next_rarity
        FROM unnest(terms) WINDOW run AS (PARTITION BY strpos(word, ' ') > 0 ORDER BY place)
    ) pair;

    -- A word is known here by its start, which costs far less than stemming the page.
    WITH word AS MATERIALIZED (
        SELECT start, max(rarity) AS rarity, 1::bigint << (row_number() OVER (ORDER BY max(rarity) DESC, start) - 1)::integer AS bit
        FROM unnest(terms), concat(' ', CASE WHEN length(word) < 4 THEN word || ' ' ELSE left(word, greatest(length(word) - 3, 4)) END) start
        WHERE NOT is_stop_word GROUP BY 1 ORDER BY 3 LIMIT 30
    ), occurrence AS (
        SELECT bit, at FROM word, LATERAL (
            SELECT sum(length(before) + length(start)) OVER (ROWS UNBOUNDED PRECEDING) AS at
            FROM unnest((trim_array(string_to_array(page, start), 1))[:100]) before
        ) found
    )
    SELECT coalesce(max((SELECT sum(rarity) FROM word WHERE bit & bits > 0)), 0) INTO near
    FROM (SELECT DISTINCT bit_or(bit) OVER (ORDER BY at RANGE 150 PRECEDING) AS bits FROM occurrence) passage;
END $$;

-- A query for the id, tier and score of the pages that match, best first. Its parameter is the terms.
CREATE FUNCTION _search_matches_sql(query text, parts _search_part[], terms _search_term[], filter text, expand boolean, wanted bigint)
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    condition text := _search_condition_sql(parts, terms, expand);
BEGIN
    RETURN format(
        'SELECT * FROM (%s ORDER BY tier DESC, score DESC, id LIMIT %L OFFSET 0) m WHERE %s LIMIT %L',
        CASE WHEN terms = '{}'
            THEN format('SELECT id, 0 AS tier, max(standing) AS score FROM _search_member m WHERE %s GROUP BY id', coalesce(filter, 'true'))
            ELSE format('SELECT * FROM _search_scores($1, %L, %L)', expand, _search_title_key(left(query, 2000)))
                || coalesce(' WHERE (id IN (SELECT id FROM _search_member m WHERE ' || filter || ')) IS TRUE', '')
        END,
        CASE WHEN condition IS NULL THEN wanted END, coalesce(condition, 'true'), wanted
    );
END $$;

-- Searches the index as it stands.
CREATE FUNCTION _search(query text, wanted _search_filter, expand boolean, max_rows bigint, skip bigint)
RETURNS TABLE (url text, title text, snippet text, domain text, rel_val double precision, rank double precision)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' SET max_parallel_workers_per_gather = 0
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    reread constant integer := 30;  -- whatever the rows asked for, so that pages of results join up
    parts _search_part[] := _search_parts(query);
    terms _search_term[] := _search_terms(parts);
    filter text;
    chosen integer[];
    last_row bigint := least(least(max_rows, 1e9) + least(coalesce(skip, 0), 1e9), 1e9);
BEGIN
    SELECT * INTO filter, chosen FROM _search_filter_sql(wanted);
    IF max_rows < 0 OR skip < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'A number of rows cannot be negative. Give 0 or more';
    ELSIF max_rows = 0 OR (parts = '{}' AND (filter IS NULL OR query ~ '\S')) THEN
        RETURN;
    END IF;
    -- Joined to the repository itself, so that an index that is behind shows no page that has left.
    RETURN QUERY EXECUTE format($query$
        SELECT page.url COLLATE "default", page.title, _search_snippet(hit.id, $3, $4), hit.domain, page.rel_val,
            round((tier + score / (score + 5)) * 1e6) / 1e6
        FROM (
            SELECT id, domain, tier, CASE WHEN $1 = '{}' OR place > $2 THEN score ELSE (1 + 0.1 * standing) * (
                SELECT score + 0.05 * as_typed + 0.1 * (adjacent + near) FROM _search_closeness(id, $1)
            ) END AS score
            FROM (SELECT *, row_number() OVER () AS place FROM (%s) match) match, LATERAL (
                SELECT domain, standing FROM _search_member m WHERE m.id = match.id AND %s ORDER BY standing DESC, domain COLLATE "C" LIMIT 1
            ) best
            ORDER BY tier DESC, 4 DESC, place LIMIT $5 OFFSET $6
        ) hit, LATERAL (
            SELECT * FROM _member WHERE id = hit.id AND domain_id = (SELECT d.id FROM _domain_in_force d WHERE d.name = hit.domain) LIMIT 1
        ) page
        $query$,
        _search_matches_sql(query, parts, terms, filter, coalesce(expand, false), greatest(last_row, reread)), coalesce(filter, 'true')
    ) USING terms, reread,
        ARRAY(SELECT phrase FROM unnest(parts) WHERE is_quoted AND choice IS NOT NULL)
            || ARRAY(SELECT ' ' || _search_accented(word) || ' ' FROM unnest(terms) WHERE NOT (is_stop_word OR is_quoted) ORDER BY rarity DESC, place),
        chosen || ARRAY(SELECT unnest(concepts) FROM unnest(terms) WHERE expand), max_rows, skip;
END $$;

-- Counts the matches: in all (the facet 'total'), by domain, by meta_domain, and for the commonest concepts and tags.
-- Above 1,000 matches, concepts are counted in a sample of that size. A blank query matches every page.
-- A concept's value is its label, or its IRI if a namesake has that label too.
CREATE FUNCTION _search_facets(query text, wanted _search_filter, expand boolean, most_values integer)
RETURNS TABLE (facet text, value text, pages bigint, is_estimate boolean, label text)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    parts _search_part[] := _search_parts(query);
    terms _search_term[] := _search_terms(parts);
    filter text := (_search_filter_sql(wanted)).condition;
BEGIN
    RETURN QUERY EXECUTE format($query$
        WITH found AS MATERIALIZED (
            SELECT id, domain, meta_domain FROM _search_member m WHERE $2 AND %s AND (id IN (SELECT id FROM (%s) match)) IS TRUE
        ), total AS MATERIALIZED (
            SELECT count(DISTINCT id) AS pages FROM found
        ), meta_domain AS (
            SELECT domain, meta_domain, count(*) AS pages FROM found GROUP BY 1, 2
        ), sample AS (  -- ids are hashes
            SELECT id, m.concepts, m.concepts || m.other_concepts AS all_concepts
            FROM (SELECT DISTINCT id FROM found ORDER BY id LIMIT 1000) page,
                LATERAL (SELECT concepts, other_concepts FROM _search_member WHERE id = page.id LIMIT 1) m
        ), common AS (
            SELECT c.label, pages, CASE WHEN EXISTS (
                SELECT FROM _concept twin WHERE lower(twin.label) = lower(c.label) AND twin.domain = c.domain AND twin.id <> c.id
            ) THEN c.iri ELSE c.label END AS value
            FROM (SELECT id, count(*) AS pages FROM (SELECT unnest(concepts) AS id FROM sample) mention GROUP BY 1) counted
            JOIN _concept c USING (id)
            WHERE NOT c.is_key_word
            ORDER BY pages DESC, c.label, c.iri LIMIT 2 * $3
        ), concept AS (  -- counted as the filter would choose them
            SELECT value, label, (SELECT count(*) FROM sample WHERE all_concepts && ids) AS pages
            FROM (
                SELECT value, label, ARRAY(
                    SELECT id FROM _concept c WHERE lower(c.label) = lower(common.label) AND value IN (c.label, c.iri)
                ) AS ids
                FROM common GROUP BY 1, 2 ORDER BY sum(pages) DESC, 1 LIMIT $3
            ) named
        ), tag AS (
            SELECT name, count(DISTINCT l.id) AS pages FROM _label l, unnest(l.tags) name
            WHERE l.id IN (SELECT id FROM found) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $3
        )
        SELECT 'total', '', pages, false, '' FROM total
        UNION ALL SELECT 'domain', domain, sum(pages)::bigint, false, domain FROM meta_domain GROUP BY domain
        UNION ALL SELECT 'meta_domain', meta_domain, pages, false, meta_domain FROM meta_domain
        UNION ALL SELECT 'tag', name, pages, false, name FROM tag
        UNION ALL SELECT 'concept', value, c.pages * greatest(total.pages, 1000) / 1000, total.pages > 1000, label
        FROM concept c, total
        ORDER BY 1, 3 DESC, 2
        $query$,
        coalesce(filter, 'true'), _search_matches_sql(query, parts, terms, filter, expand, NULL)
    ) USING terms, parts <> '{}' OR coalesce(query, '') !~ '\S', most_values;
END $$;
