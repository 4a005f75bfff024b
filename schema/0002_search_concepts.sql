-- Search goes by concepts, not by their terms. _search_concept still has a row for each term, but its lineage, the
-- arrays of _search_member and _search_name.concept_id hold ids of _concept.

ALTER TABLE _search_state ADD concept_digest text;  -- as in _crawl, when the names were learnt
ALTER TABLE _search_concept ADD own_concepts integer[] NOT NULL DEFAULT '{}';
-- Those of the domains that the page is not in. The filter takes them, and expansion does not.
ALTER TABLE _search_member ADD other_concepts integer[] NOT NULL DEFAULT '{}';

CREATE OR REPLACE FUNCTION _search_learn_concepts(in_force integer) RETURNS void
LANGUAGE plpgsql SET enable_nestloop = off AS $$
BEGIN
    DELETE FROM _search_concept;
    DELETE FROM _search_name;
    WITH synonyms AS (
        SELECT domain_id, term, array_agg(_search_phrase(synonym)) AS phrases
        FROM _synonym WHERE version = in_force GROUP BY 1, 2
    ), line AS (
        SELECT term_id AS id, array_agg(concept_id) AS ids, array_agg(concept_id) FILTER (WHERE distance = 0) AS own
        FROM _term_lineage GROUP BY 1
    )
    INSERT INTO _search_concept (id, domain_id, term, phrases, lineage, own_concepts)
    SELECT id, domain_id, term, array_remove(_search_phrase(term) || synonyms.phrases, NULL), line.ids, line.own
    FROM _term JOIN line USING (id) LEFT JOIN synonyms USING (domain_id, term)
    WHERE version = in_force;

    -- Of the namesakes that share a term, a phrase names those with the best claim to it.
    WITH named AS MATERIALIZED (
        SELECT id, concept_id, cardinality(own_concepts) > 1 AS is_shared, phrases
        FROM _search_concept, unnest(own_concepts) concept_id
    ), claim AS (
        SELECT phrase, concept_id, rank() OVER (
            PARTITION BY n.id, phrase
            ORDER BY phrase = _search_phrase(c.label) DESC, phrase IN (SELECT _search_phrase(unnest(c.names))) DESC
        ) AS place
        FROM named n JOIN _concept c ON c.id = n.concept_id, unnest(n.phrases) phrase
        WHERE is_shared
    ), phrase AS (
        SELECT unnest(phrases) AS phrase, concept_id FROM named WHERE NOT is_shared
        UNION
        SELECT phrase, concept_id FROM claim WHERE place = 1
        UNION  -- a label with its qualifier, and the names of a concept that only groups others
        SELECT _search_phrase(unnest(CASE WHEN t.term IS NULL THEN c.label || c.names ELSE ARRAY[c.label] END)), c.id
        FROM _concept c LEFT JOIN _main_term t ON t.concept_id = c.id
        WHERE c.label IS DISTINCT FROM t.term AND (t.term IS NOT NULL OR c.id IN (SELECT concept_id FROM _term_lineage))
    )
    INSERT INTO _search_name (words, concept_id)
    SELECT DISTINCT _search_words(phrase), concept_id FROM phrase WHERE phrase IS NOT NULL;
END $$;

-- A concept as a message names it, so that it can be told from its namesakes.
CREATE FUNCTION _concept_described(c _concept) RETURNS text LANGUAGE sql STABLE
RETURN format('%s <%s> in %s', left(c.label, 80), left(c.iri, 300), c.domain) || coalesce(', under ' || (
    SELECT left(min(above.label), 80)
    FROM _concept_ancestor a JOIN _concept above ON above.id = a.ancestor_id
    WHERE a.id = c.id AND a.distance = 1
), '');

-- The concepts that a curator means by an IRI, a label, a term or a synonym: one in each domain at most.
-- If any of the preferred domains has one, the other domains are passed over.
CREATE FUNCTION _concepts_chosen(given text, preferred text[]) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    typed text := btrim(left(given, 2000), E' \t\r\n');
    wanted_iri text := regexp_replace(typed, '^<(.*)>$', '\1');
    phrase text := _search_phrase(typed);
    ids integer[] := ARRAY(SELECT id FROM _concept WHERE iri = wanted_iri);
    chosen record;
BEGIN
    IF ids = '{}' THEN
        ids := coalesce(_search_concepts_named(phrase), '{}');
    END IF;
    IF ids = '{}' THEN
        ids := ARRAY(SELECT id FROM _concept WHERE lower(label) = lower(typed));
    END IF;
    IF ids = '{}' AND typed ~ '^[\w.-]*:[\w.-]+$' THEN  -- a prefixed name, such as SYMP:0000462 or medtop:15000000
        ids := ARRAY(
            SELECT id FROM _concept, unnest(ARRAY[replace(typed, ':', '_'), split_part(typed, ':', 2)]) ending
            WHERE right(iri, length(ending) + 1) IN ('/' || ending, '#' || ending)
        );
    END IF;
    IF ids = '{}' THEN
        RAISE invalid_parameter_value USING DETAIL = 'unknown', MESSAGE = format(
            '%L is neither a term nor a synonym, nor the label or IRI of a concept. '
            'The views concepts, weight_table and syntable list those', left(typed, 200)
        );
    END IF;

    SELECT array_agg(id ORDER BY id) AS ids, count(*) > count(DISTINCT domain) AS is_ambiguous,
        count(DISTINCT iri) > 1 AS is_several, count(*) AS size,
        array_to_string((array_agg(_concept_described(concept) ORDER BY domain, label, iri))[:8], '; ')
            || CASE WHEN count(*) > 8 THEN '; and more in the view concepts' ELSE '' END AS listed
    INTO chosen
    FROM (
        SELECT c AS concept, c.id, c.domain, c.label, c.iri,
            rank() OVER (ORDER BY coalesce(c.domain = ANY (preferred), false) DESC) AS domain_place,
            rank() OVER (
                PARTITION BY c.domain
                ORDER BY lower(c.label) = lower(typed) DESC,
                    lower(typed) IN (SELECT lower(unnest(c.names))) DESC,  -- the German Kurs has the phrase of Kur
                    _search_phrase(c.label) = phrase DESC
            ) AS place
        FROM _concept c WHERE c.id = ANY (ids)
    ) candidate
    WHERE domain_place = 1 AND place = 1;

    IF chosen.is_ambiguous THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            '%L is ambiguous: it names %s concepts. Give the whole label or the IRI of one: %s',
            left(typed, 80), chosen.size, chosen.listed
        );
    ELSIF NOT EXISTS (SELECT FROM _term_lineage WHERE concept_id = ANY (chosen.ids)) THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'No term stands for the concept %s, or for any below it. Add one to the weight table, and rescore', chosen.listed
        );
    ELSIF chosen.is_several THEN
        RAISE WARNING '% is ambiguous: % domains have such a concept, and all count. To take one, give its IRI: %.',
            quote_literal(left(typed, 80)), chosen.size, chosen.listed;
    END IF;
    RETURN chosen.ids;
END $$;

-- Null where no concept is given, or nothing has been crawled.
CREATE FUNCTION _search_filter_concepts(concept text, domains text[], meta_domains text[]) RETURNS integer[]
LANGUAGE sql STABLE
RETURN CASE WHEN concept IS NOT NULL AND EXISTS (SELECT FROM _domain_in_force) THEN
    _concepts_chosen(concept, array_remove(domains || ARRAY(SELECT split_part(unnest(meta_domains), '/', 1)), NULL))
END;

CREATE OR REPLACE FUNCTION _search_plan() RETURNS bigint
LANGUAGE plpgsql SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    stamp record;
    known _search_state;
    active record;
    hashed bigint;
BEGIN
    IF _search_is_current() THEN
        RETURN 0;
    END IF;
    PERFORM pg_advisory_xact_lock('_search_state'::regclass::oid::bigint);
    INSERT INTO _search_state DEFAULT VALUES ON CONFLICT DO NOTHING;
    SELECT * INTO known FROM _search_state;
    SELECT * INTO stamp FROM _search_stamp;  -- first, so that whatever changes from here on outdates it

    IF stamp.rules IS DISTINCT FROM known.rules THEN
        SELECT version, concept_digest INTO active FROM _crawl;  -- together, since a rescore may be committing
        hashed := hashtextextended(concat_ws(' ', active.version, active.concept_digest), 0);
        IF known.concept_digest IS DISTINCT FROM active.concept_digest THEN  -- new weights change no name
            UPDATE _search_state SET concept_digest = active.concept_digest;
            PERFORM _search_learn_concepts(active.version);
        END IF;
        INSERT INTO _search_pending
        SELECT id
        FROM (SELECT m.id, d.name AS domain FROM _member m JOIN _domain_in_force d ON d.id = m.domain_id) wanted
        FULL JOIN _search_member held USING (id, domain)
        WHERE wanted.id IS NULL OR held.vocabulary IS DISTINCT FROM hashed
        ON CONFLICT DO NOTHING;
    ELSIF stamp.progress <> known.progress THEN
        -- New pages, and the copies that they may displace. A page is dated a little before it is committed.
        -- Whatever this misses is found when the crawl ends, since the rules then change.
        INSERT INTO _search_pending
        SELECT unnest(p.id || ARRAY(
            SELECT copy.id FROM _page copy JOIN _search_member USING (id) WHERE copy.content_hash = p.content_hash
        ))
        FROM _page p
        WHERE p.fetched_at > known.planned_at - interval '30 seconds'
            AND (SELECT true FROM _relevant r WHERE r.id = p.id LIMIT 1)
            AND (SELECT true FROM _search_member m WHERE m.id = p.id LIMIT 1) IS NULL
        ON CONFLICT DO NOTHING;
    END IF;
    UPDATE _search_state
    SET version = stamp.version, vocabulary = coalesce(hashed, vocabulary), rules = stamp.rules,
        progress = stamp.progress, planned_at = now();
    RETURN (SELECT count(*) FROM _search_pending);
END $$;

DROP FUNCTION _search_filter_sql;
-- Domains and meta-domains add up, but a meta-domain narrows its own domain. An export chooses its pages alike.
CREATE FUNCTION _search_filter_sql(domains text[], meta_domains text[], concepts integer[], min_score double precision) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    known text[] := ARRAY(SELECT name FROM _domain_in_force ORDER BY name);
    odd_domain text := (SELECT min(name) FROM unnest(domains) name WHERE name <> ALL (known));
    odd_meta_domain text := (
        SELECT min(name) FROM unnest(meta_domains) name WHERE strpos(name, '/') = 0 OR split_part(name, '/', 1) <> ALL (known)
    );
    problem text := CASE
        WHEN min_score = 'NaN' THEN 'The least score is not a number. Give one such as 2.5'
        WHEN known = '{}' THEN NULL  -- nothing has been crawled
        WHEN odd_domain IS NOT NULL
            THEN format('The repository has no domain %L. Choose from: %s', left(odd_domain, 80), array_to_string(known, ', '))
        WHEN odd_meta_domain IS NOT NULL
            THEN format('%L is no meta-domain. Write a domain and an extension, such as %s/org', left(odd_meta_domain, 80), known[1])
    END;
    parts text[] := ARRAY(
        SELECT 'm.domain = ' || quote_literal(name) FROM unnest(domains) name
        WHERE NOT EXISTS (SELECT FROM unnest(meta_domains) narrower WHERE starts_with(narrower, name || '/'))
        UNION ALL
        SELECT concat_ws(  -- cricket/ac.in is the part of cricket/in with the suffix ac.in
            ' AND ', 'm.meta_domain = ' || quote_literal(regexp_replace(name, '/.*\.', '/')),
            '(SELECT h.suffix FROM _page p JOIN _host h ON h.id = p.host_id WHERE p.id = m.id) = '
                || quote_literal(substring(name FROM '/(.*\..*)'))
        )
        FROM unnest(meta_domains) name WHERE name IS NOT NULL
    );
BEGIN
    IF problem IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = problem;
    END IF;
    RETURN concat_ws(
        ' AND ', 'true', '(' || nullif(array_to_string(parts, ' OR '), '') || ')',
        '(m.concepts && ' || quote_literal(concepts) || ' OR m.other_concepts && ' || quote_literal(concepts) || ')',
        'm.rel_val >= ' || quote_literal(min_score)
    );
END $$;

CREATE OR REPLACE FUNCTION _search(
    query text, domains text[], meta_domains text[], concept text, min_score double precision, expand boolean,
    max_rows bigint, skip bigint
) RETURNS TABLE (url text, title text, snippet text, domain text, rel_val double precision, rank double precision)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' SET max_parallel_workers_per_gather = 0
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    clauses _search_clause[] := _search_clauses(query);
    chosen integer[] := _search_filter_concepts(concept, domains, meta_domains);
    filter text := _search_filter_sql(domains, meta_domains, chosen, min_score);
    condition text := concat_ws(' AND ', filter, _search_order_sql(clauses, false));
    wanted bigint := least(least(max_rows, 1e9) + least(coalesce(skip, 0), 1e9), 1e9);
    has_words boolean := EXISTS (SELECT FROM unnest(clauses) WHERE choice IS NOT NULL);
    compounds text := (
        SELECT string_agg(either, ' AND ') FROM (
            SELECT '(' || string_agg(format('m.concepts && %L', concepts), ' OR ') || ')' AS either
            FROM unnest(clauses) GROUP BY choice HAVING bool_and(is_compound)
        ) choices
    );
    phrases text[] := ARRAY(SELECT unnest(c.phrases) FROM unnest(clauses) c WHERE choice IS NOT NULL);
    concepts integer[] := ARRAY(SELECT unnest(c.concepts) FROM unnest(clauses) c WHERE expand);
    hits _search_hit[] := '{}';
BEGIN
    IF max_rows < 0 OR skip < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'A number of rows cannot be negative. Give 0 or more';
    ELSIF max_rows = 0 OR (clauses = '{}' AND (filter = 'true' OR query ~ '\S')) THEN
        RETURN;
    END IF;

    IF compounds IS NOT NULL THEN
        hits := _search_literal_hits(hits, clauses, compounds || ' AND ' || condition, 2, wanted);
    END IF;
    IF has_words AND cardinality(hits) < wanted THEN
        hits := _search_literal_hits(hits, clauses, condition, 1, wanted);
    END IF;
    IF (concepts <> '{}' OR NOT has_words) AND cardinality(hits) < wanted THEN
        hits := _search_other_hits(hits, clauses, filter, expand, wanted);
    END IF;

    concepts := concepts || chosen;
    -- Joined to the repository itself, so that an index that is behind shows no page that has left.
    RETURN QUERY
    SELECT m.url COLLATE "default", m.title, _search_snippet(hit.id, phrases, concepts), hit.domain, m.rel_val, round(hit.rank * 1e6) / 1e6
    FROM unnest(hits[least(coalesce(skip, 0), 1e9)::integer + 1:]) WITH ORDINALITY hit
    CROSS JOIN LATERAL (
        SELECT * FROM _member
        WHERE id = hit.id AND domain_id = (SELECT d.id FROM _domain_in_force d WHERE d.name = hit.domain)
        LIMIT 1
    ) m
    ORDER BY hit.ordinality;
END $$;

DROP FUNCTION _search_facets;
-- Counts the matches: in all (the facet 'total'), by domain, by meta_domain, and for the commonest concepts.
-- Above 1,000 matches, concepts are counted in a sample of that size. A blank query matches every page.
-- A concept's value is its label, or its IRI if a namesake has that label too.
CREATE FUNCTION _search_facets(
    query text, domains text[], meta_domains text[], concept text, min_score double precision, expand boolean,
    most_concepts integer
) RETURNS TABLE (facet text, value text, pages bigint, is_estimate boolean, label text)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    clauses _search_clause[] := _search_clauses(query);
BEGIN
    RETURN QUERY EXECUTE format($query$
        WITH found AS MATERIALIZED (
            SELECT id, domain, meta_domain FROM (SELECT * FROM _search_member m WHERE $2 AND %s AND %s OFFSET 0) m WHERE %s
        ), total AS MATERIALIZED (
            SELECT count(DISTINCT id) AS pages FROM found
        ), meta_domain AS (
            SELECT domain, meta_domain, count(*) AS pages FROM found GROUP BY 1, 2
        ), sample AS (  -- ids are hashes
            SELECT id, m.concepts, m.concepts || m.other_concepts AS all_concepts
            FROM (SELECT DISTINCT id FROM (SELECT id FROM found ORDER BY id LIMIT 1000 * $3) head ORDER BY id LIMIT 1000) page,
                LATERAL (SELECT concepts, other_concepts FROM _search_member WHERE id = page.id LIMIT 1) m
        ), common AS (
            SELECT c.label, pages, CASE WHEN EXISTS (
                SELECT FROM _concept twin WHERE lower(twin.label) = lower(c.label) AND twin.domain = c.domain AND twin.id <> c.id
            ) THEN c.iri ELSE c.label END AS value
            FROM (SELECT id, count(*) AS pages FROM (SELECT unnest(concepts) AS id FROM sample) mention GROUP BY 1) counted
            JOIN _concept c USING (id)
            WHERE NOT c.is_key_word
            ORDER BY pages DESC, c.label, c.iri LIMIT 2 * $1
        ), concept AS (  -- counted as the filter would choose them
            SELECT value, label, (SELECT count(*) FROM sample WHERE all_concepts && ids) AS pages
            FROM (
                SELECT value, label, ARRAY(
                    SELECT id FROM _concept c WHERE lower(c.label) = lower(common.label) AND value IN (c.label, c.iri)
                ) AS ids
                FROM common GROUP BY 1, 2 ORDER BY sum(pages) DESC, 1 LIMIT $1
            ) named
        )
        SELECT 'total', '', pages, false, '' FROM total
        UNION ALL SELECT 'domain', domain, sum(pages)::bigint, false, domain FROM meta_domain GROUP BY domain
        UNION ALL SELECT 'meta_domain', meta_domain, pages, false, meta_domain FROM meta_domain
        UNION ALL SELECT 'concept', value, c.pages * greatest(total.pages, 1000) / 1000, total.pages > 1000, label
        FROM concept c, total
        ORDER BY 1, 3 DESC, 2
        $query$,
        _search_filter_sql(domains, meta_domains, _search_filter_concepts(concept, domains, meta_domains), min_score),
        _search_match_sql(clauses, expand), coalesce(_search_order_sql(clauses, expand), 'true')
    ) USING most_concepts, clauses <> '{}' OR coalesce(query, '') !~ '\S', (SELECT most_domains FROM _search_state);
END $$;
