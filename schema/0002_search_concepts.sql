-- The names by which a query or a filter means a concept.

-- One row for each active term.
CREATE TABLE _search_concept (
    id integer PRIMARY KEY,  -- as in _term
    domain_id smallint NOT NULL,
    phrases text[] NOT NULL,  -- the term and its synonyms, folded
    own_concepts integer[] NOT NULL,  -- the ids in _concept that it stands for
    lineage integer[] NOT NULL  -- those, and every concept above them
);

CREATE TABLE _search_name (
    key text NOT NULL,  -- _search_name_key
    concept_id integer NOT NULL
);
CREATE INDEX ON _search_name USING hash (key);

-- An English name is known by its singular, since "bowl" is not the concept "bowling". Another is known by its stems.
CREATE FUNCTION _search_name_word(word text, stemmer text) RETURNS text LANGUAGE sql STABLE
RETURN CASE stemmer WHEN 'english' THEN _search_unaccented(_search_english_singular(word)) ELSE _search_stem(word, stemmer) END;

CREATE FUNCTION _search_name_key(phrase text, stemmer text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN stemmer || ':' || array_to_string(ARRAY(SELECT _search_name_word(unnest(_search_words(phrase)), stemmer)), ' ');
END $$;

CREATE FUNCTION _search_learn_concepts(in_force integer) RETURNS void
LANGUAGE plpgsql SET enable_nestloop = off SET plan_cache_mode = force_generic_plan AS $$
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
    INSERT INTO _search_concept (id, domain_id, phrases, lineage, own_concepts)
    SELECT id, domain_id, array_remove(_search_phrase(term) || synonyms.phrases, NULL), line.ids, line.own
    FROM _term JOIN line USING (id) LEFT JOIN synonyms USING (domain_id, term)
    WHERE version = in_force;

    -- Of the namesakes that share a term, a phrase names those with the best claim to it.
    WITH named AS MATERIALIZED (
        SELECT id, concept_id, cardinality(own_concepts) > 1 AS is_shared, phrases
        FROM _search_concept, unnest(own_concepts) concept_id
    ), claim AS (
        SELECT phrase, concept_id, rank() OVER (
            PARTITION BY n.id, phrase
            ORDER BY key = _search_name_key(_search_phrase(c.label), 'english') DESC,
                key IN (SELECT _search_name_key(_search_phrase(unnest(c.names)), 'english')) DESC
        ) AS place
        FROM named n JOIN _concept c ON c.id = n.concept_id, unnest(n.phrases) phrase, _search_name_key(phrase, 'english') key
        WHERE is_shared
    ), phrase AS (
        SELECT unnest(phrases) AS phrase, concept_id FROM named WHERE NOT is_shared
        UNION
        SELECT phrase, concept_id FROM claim WHERE place = 1
        UNION  -- a label with its qualifier, and the names of a concept that only groups others
        SELECT _search_phrase(unnest(CASE WHEN t.term IS NULL THEN c.label || c.names ELSE ARRAY[c.label] END)), c.id
        FROM _concept c LEFT JOIN _main_term t ON t.concept_id = c.id
        WHERE c.label IS DISTINCT FROM t.term AND (t.term IS NOT NULL OR c.id IN (SELECT concept_id FROM _term_lineage))
    ), language AS MATERIALIZED (
        SELECT name AS domain, _search_stemmer(unnest(coalesce(nullif(languages, '{}'), '{en}'))) AS stemmer
        FROM _domain WHERE version = in_force
        UNION
        SELECT name, 'none' FROM _domain WHERE version = in_force AND languages <> '{}'
    ), written AS (
        INSERT INTO _search_name (key, concept_id)
        SELECT DISTINCT _search_name_key(phrase, stemmer), concept_id
        FROM phrase JOIN _concept c ON c.id = concept_id JOIN language USING (domain)
        WHERE phrase IS NOT NULL
    )
    UPDATE _search_state SET name_stemmers = ARRAY(SELECT DISTINCT stemmer FROM language);
END $$;

-- The runs of these folded words that name concepts, but for those within a longer run. Stems count only where no name is
-- spelt as the run is.
CREATE FUNCTION _search_names_in(words text[]) RETURNS TABLE (first integer, last integer, concepts integer[])
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH reading AS MATERIALIZED (
        SELECT stemmer, ARRAY(SELECT _search_name_word(unnest(words), stemmer)) AS stems
        FROM (SELECT unnest(name_stemmers) AS stemmer FROM _search_state) known
    ), hit AS MATERIALIZED (
        SELECT first, last, concept_id, rank() OVER (PARTITION BY first, last ORDER BY stemmer NOT IN ('none', 'english')) AS place
        FROM reading, generate_subscripts(words, 1) first,
            generate_series(first, CASE first WHEN 1 THEN cardinality(words) ELSE least(first + 9, cardinality(words)) END) last,
            LATERAL (SELECT concept_id FROM _search_name WHERE key = stemmer || ':' || array_to_string(stems[first:last], ' ') OFFSET 0) name
    )
    SELECT first, last, array_agg(DISTINCT concept_id) FROM hit
    WHERE place = 1 AND NOT EXISTS (
        SELECT FROM hit longer WHERE longer.first <= hit.first AND longer.last >= hit.last AND longer.last - longer.first > hit.last - hit.first
    )
    GROUP BY 1, 2;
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
    words text[] := _search_words(_search_phrase(typed));
    ids integer[] := ARRAY(SELECT id FROM _concept WHERE iri = wanted_iri);
    chosen record;
BEGIN
    IF ids = '{}' THEN
        ids := ARRAY(SELECT unnest(concepts) FROM _search_names_in(words) WHERE first = 1 AND last = cardinality(words));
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
                    lower(typed) IN (SELECT lower(unnest(c.names))) DESC,
                    _search_name_key(_search_phrase(c.label), 'english') = _search_name_key(_search_phrase(typed), 'english') DESC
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
