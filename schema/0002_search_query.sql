-- From what a user typed to words to look up, and to conditions in SQL. Values enter those only as quoted literals.

-- A word, a "phrase" or an -exclusion, as typed.
CREATE TYPE _search_part AS (
    phrase text,  -- folded
    choice integer,  -- shared by the parts that OR joins; null if it is excluded
    is_quoted boolean,
    is_capitals boolean
);

-- A word of a part that is not excluded, or two neighbouring characters of a script without spaces.
CREATE TYPE _search_term AS (
    place integer,  -- among the words
    word text,
    choice integer,  -- as in its part
    is_either boolean,  -- OR joins it to another
    is_quoted boolean,
    is_stop_word boolean,
    is_sought boolean,  -- false for a stop word, and for one too common to look up
    rarity double precision,  -- the inverse document frequency of this form of it
    keys bigint[],
    concepts integer[],  -- that the words from here to last_place name
    last_place integer,
    is_in_sentence boolean  -- the query is a question or other sentence, and no mere list of words
);

CREATE FUNCTION _search_parts(query text) RETURNS _search_part[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    parts _search_part[] := '{}';
    room integer := 200;
    choice integer := 0;
    piece text[];
    operator text;
    words text[];
    is_excluded boolean;
BEGIN
    FOR piece IN SELECT regexp_matches(
        replace(regexp_replace(left(query, 2000), '[\u201c-\u201f\uff02]', '"', 'g'), E'\xc2\xa0', ' '),  -- no-break space
        '(-?)(?:"([^"]*)"?|([^ \t-\r",;()\u3000-\u3002\uff0c]+))', 'g'
    ) LOOP
        IF piece[1] = '' AND piece[3] IN ('OR', 'AND', 'NOT') THEN
            operator := piece[3];
            CONTINUE;
        END IF;
        words := string_to_array(btrim(_search_phrase(coalesce(piece[2], piece[3]))), ' ');
        CONTINUE WHEN words IS NULL;
        is_excluded := piece[1] = '-' OR operator IS NOT DISTINCT FROM 'NOT';
        choice := choice + (NOT is_excluded AND operator IS DISTINCT FROM 'OR')::integer;
        IF room > 0 THEN
            parts := parts || (
                ' ' || array_to_string(words[:room], ' ') || ' ', CASE WHEN NOT is_excluded THEN choice END,
                piece[2] IS NOT NULL, coalesce(piece[3] ~ '^[A-Z]{2}' AND query ~ '[a-z]', false)
            )::_search_part;
        END IF;
        operator := NULL;
        room := room - cardinality(words);
        EXIT WHEN room < 0;
    END LOOP;
    IF room < 0 OR length(query) > 2000 THEN
        RAISE WARNING 'Only the start of the query counts: at most 200 words and 2,000 characters.';
    END IF;
    RETURN parts;
END $$;

-- A word with the accents that the repository gives it, which a stemmer may need, and with none.
CREATE FUNCTION _search_accented(typed text) RETURNS SETOF text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT typed UNION SELECT _search_unaccented(typed) WHERE NOT _search_is_unspaced(typed)
    UNION SELECT word COLLATE "default" FROM _search_word WHERE family = _search_family(typed) AND _search_unaccented(word) = typed;
END $$;

-- A word's keys in each language of the repository.
CREATE FUNCTION _search_word_keys(typed text) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT _search_key(_search_stem(spelling, stemmer), stemmer)
        FROM _search_accented(typed) spelling, unnest((SELECT stemmers FROM _search_state)) stemmer
        ORDER BY 1
    );
END $$;

-- The keys under which the index has those, however often a page holds them.
CREATE FUNCTION _search_graded(keys bigint[]) RETURNS bigint[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT key + grade FROM unnest(keys) key, generate_subscripts(_search_grades(), 1) grade);

CREATE FUNCTION _search_rarity(pages double precision, all_pages double precision) RETURNS double precision LANGUAGE sql IMMUTABLE
RETURN ln(1 + (greatest(all_pages - pages, 0) + 0.5) / (pages + 0.5));

-- The stop words among these, in the language that they seem to be in. It takes two to show a language other than the
-- repository's main one, since "war" and "die" are stop words in German.
CREATE FUNCTION _search_stop_words(words text[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT stop_words
        FROM unnest((SELECT stemmers FROM _search_state)) WITH ORDINALITY known (stemmer, place), LATERAL (
            SELECT ARRAY(
                SELECT DISTINCT word FROM unnest(words) word
                WHERE stemmer NOT IN ('none', 'prefix') AND _search_snowball(word, stemmer) IS NULL
            ) AS stop_words
        ) found
        ORDER BY cardinality(stop_words) - CASE place WHEN 1 THEN 0 ELSE 1.5 END DESC, place LIMIT 1
    );
END $$;

CREATE FUNCTION _search_terms(parts _search_part[]) RETURNS _search_term[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- The rarest words are looked up until they have this many pages between them. A sentence can better spare its common words.
    most_postings constant integer := 150000;
    most_in_sentence constant integer := 75000;
    all_pages bigint := (SELECT pages FROM _search_state);
BEGIN
    RETURN ARRAY(
        WITH part AS (
            SELECT *, _search_words(phrase) AS words, count(*) OVER (PARTITION BY choice) > 1 AS is_either
            FROM unnest(parts) WITH ORDINALITY WHERE choice IS NOT NULL
        ), word AS MATERIALIZED (
            SELECT row_number() OVER (ORDER BY ordinality, number)::integer AS place, word, words[number + 1] AS next, part.*
            FROM part, unnest(words) WITH ORDINALITY typed (word, number)
        ), name AS MATERIALIZED (
            SELECT * FROM _search_names_in(ARRAY(SELECT CASE WHEN is_quoted THEN '"' ELSE word END FROM word ORDER BY place))
        ), unit AS (
            SELECT place, word, choice, is_either, is_quoted, concepts, last, coalesce(CASE
                -- One letter of Thai or its neighbours means nothing, and a word of two characters is no more than their pair.
                WHEN _search_is_unspaced(word) AND ascii(word) < 6144 THEN true
                WHEN _search_is_unspaced(word) THEN cardinality(words) = 2 AND _search_is_unspaced(words[1]) AND _search_is_unspaced(words[2])
                WHEN is_capitals OR (is_either AND NOT is_quoted) OR EXISTS (SELECT FROM name WHERE (first, last) = (place, place)) THEN false
                WHEN is_quoted AND words <@ stop_words THEN false
                ELSE word = ANY (stop_words)
            END, false) AS is_stop_word
            FROM word LEFT JOIN name ON first = place, _search_stop_words(ARRAY(SELECT word FROM word)) stop_words
            UNION ALL
            SELECT place, word || ' ' || next, choice, is_either, is_quoted, NULL, NULL, false
            FROM word WHERE _search_is_unspaced(word) AND _search_is_unspaced(next)
        ), counted AS (
            SELECT unit.*, is_stop_word AND NOT bool_and(is_stop_word) OVER () AS is_ignored,
                coalesce((SELECT pages FROM _search_word known WHERE known.word = unit.word COLLATE "C"), 0) AS pages
            FROM unit
        ), query AS (
            SELECT count(*) FILTER (WHERE NOT is_ignored) > CASE WHEN bool_or(is_ignored) THEN 3 ELSE 6 END AS is_sentence
            FROM counted WHERE NOT (is_either OR is_quoted OR (_search_is_unspaced(word) AND strpos(word, ' ') = 0))
        )
        SELECT (
            place, word, choice, is_either, is_quoted, is_ignored,
            NOT is_ignored AND (is_either OR sum(pages) FILTER (WHERE NOT is_ignored) OVER rarest
                <= greatest(CASE WHEN is_sentence THEN most_in_sentence ELSE most_postings END, pages)),
            _search_rarity(pages, all_pages), CASE WHEN NOT is_ignored THEN _search_word_keys(word) END, concepts, last, is_sentence
        )::_search_term
        FROM counted, query
        WINDOW rarest AS (ORDER BY pages, place, word)
        ORDER BY place, word
    );
END $$;

-- The pages with any of these keys. By the index alone: any other plan would fetch each page's keys.
CREATE FUNCTION _search_pages_with(wanted bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY SELECT id FROM _search_text WHERE keys && wanted;
END $$;

-- Each word of a phrase, with its English singular or plural if the repository has that.
CREATE FUNCTION _search_spellings(phrase text) RETURNS TABLE (place bigint, spellings text[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT number, typed || ARRAY(
        SELECT word COLLATE "default" FROM _search_word
        WHERE family = _search_family(typed) AND word <> typed AND _search_english_singular(word) = _search_english_singular(typed)
    )
    FROM string_to_table(btrim(phrase), ' ') WITH ORDINALITY given (typed, number);
END $$;

-- The pages that may hold a phrase.
CREATE FUNCTION _search_pages_near(phrase text) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY EXECUTE 'SELECT id FROM _search_signature WHERE ' || (
        SELECT string_agg('(' || (
            SELECT string_agg(DISTINCT format('bits[%s %% cardinality(bits)] & %2$L = %2$L', hash >> 32, _search_mask(hash)), ' OR ')
            FROM unnest(spellings) word LEFT JOIN unnest(before) earlier ON true,
                _search_hash(_search_clipped(concat_ws(' ', earlier, word))) hash
        ) || ')', ' AND ')
        FROM (
            SELECT spellings, lag(spellings) OVER (ORDER BY place) AS before FROM _search_spellings(phrase)
            UNION ALL SELECT spellings, NULL FROM _search_spellings(phrase) WHERE place > 1
        ) pair
    );
END $$;

-- What quotes and exclusions ask of the page m.id. It may read the page, so it is tested last.
-- IS TRUE keeps each list a hash table rather than a join.
CREATE FUNCTION _search_condition_sql(parts _search_part[], terms _search_term[], expand boolean) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT string_agg(test, ' AND ')
        FROM (
            SELECT format('(%s) IS %s', string_agg(concat_ws(' OR ', CASE
                WHEN is_quoted OR phrase LIKE ' % % ' THEN format(
                    'm.id IN (SELECT _search_pages_near(%1$L)) AND (SELECT strpos(folded, %1$L) > 0 OR '
                    'stemmer = ''english'' AND folded ~ %2$L FROM _search_text t WHERE t.id = m.id)',
                    phrase, (  -- a folded word holds no special character
                        SELECT ' ' || string_agg('(?:' || array_to_string(array_replace(spellings, '|', '[|]'), '|') || ') ', '' ORDER BY place)
                        FROM _search_spellings(phrase) HAVING max(cardinality(spellings)) > 1
                    )
                )
                ELSE format('m.id IN (SELECT _search_pages_with(%L))', _search_graded(_search_word_keys(btrim(phrase))))
            END, (
                SELECT 'm.id IN (SELECT id FROM _search_member WHERE is_first AND concepts && ' || quote_literal(array_agg(concept)) || ')'
                FROM unnest(terms) t, unnest(t.concepts) concept WHERE expand AND t.choice = part.choice
            )), ' OR '), CASE WHEN choice IS NULL THEN 'NOT TRUE' ELSE 'TRUE' END) AS test
            FROM unnest(parts) part
            GROUP BY choice HAVING choice IS NULL OR bool_or(is_quoted)
        ) choices
    );
END $$;

CREATE TYPE _search_filter AS (
    domains text[], meta_domains text[], concepts text[], min_score double precision,
    tags text[], languages text[], published_from date, published_to date, every_tag text[]
);

-- A condition on _search_member m; null if there is none. Domains and meta-domains add up, but a meta-domain narrows its own
-- domain. An export chooses its pages alike. A page must mention every concept.
CREATE FUNCTION _search_filter_sql(filter _search_filter, OUT condition text, OUT concept_ids integer[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    known text[] := ARRAY(SELECT name FROM _domain_in_force ORDER BY name);
    tags text[] := nullif(array_remove(filter.tags, NULL), '{}');
    languages text[] := ARRAY(SELECT replace(lower(btrim(name)), '_', '-') FROM unnest(filter.languages) name WHERE name IS NOT NULL);
    odd_domain text := (SELECT min(name) FROM unnest(filter.domains) name WHERE name <> ALL (known));
    odd_meta_domain text := (
        SELECT min(name) FROM unnest(filter.meta_domains) name WHERE strpos(name, '/') = 0 OR split_part(name, '/', 1) <> ALL (known)
    );
    odd_language text := (SELECT min(name) FROM unnest(languages) name WHERE name !~ '^[a-z]{2,3}(-[a-z0-9]+)*$');
    odd_tag text := (SELECT min(name) FROM unnest(tags || filter.every_tag) name WHERE NOT EXISTS (SELECT FROM _label l WHERE name = ANY (l.tags)));
    problem text := CASE
        WHEN filter.min_score = 'NaN' THEN 'The least score is not a number. Give one such as 2.5'
        WHEN odd_language IS NOT NULL THEN format('%L is no language tag. Give one such as de or pt-BR', left(odd_language, 80))
        WHEN filter.published_from > filter.published_to THEN 'The first date of publication is after the last. Swap them'
        WHEN known = '{}' THEN NULL  -- nothing has been crawled
        WHEN odd_domain IS NOT NULL
            THEN format('The repository has no domain %L. Choose from: %s', left(odd_domain, 80), array_to_string(known, ', '))
        WHEN odd_meta_domain IS NOT NULL
            THEN format('%L is no meta-domain. Write a domain and an extension, such as %s/org', left(odd_meta_domain, 80), known[1])
    END;
    places text[] := ARRAY(
        SELECT 'm.domain = ' || quote_literal(name) FROM unnest(filter.domains) name
        WHERE NOT EXISTS (SELECT FROM unnest(filter.meta_domains) narrower WHERE starts_with(narrower, name || '/'))
        UNION ALL
        SELECT concat_ws(  -- cricket/ac.in is the part of cricket/in with the suffix ac.in
            ' AND ', 'm.meta_domain = ' || quote_literal(regexp_replace(name, '/.*\.', '/')),
            '(SELECT h.suffix FROM _page p JOIN _host h ON h.id = p.host_id WHERE p.id = m.id) = '
                || quote_literal(substring(name FROM '/(.*\..*)'))
        )
        FROM unnest(filter.meta_domains) name WHERE name IS NOT NULL
    );
    mentions text[];
    concept text;
    ids integer[];
BEGIN
    FOREACH concept IN ARRAY filter.concepts LOOP
        ids := _search_filter_concepts(concept, filter.domains, filter.meta_domains);
        CONTINUE WHEN ids IS NULL;
        mentions := mentions || format('(m.concepts && %1$L OR m.other_concepts && %1$L)', ids);
        concept_ids := concept_ids || ids;
    END LOOP;
    IF problem IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = problem;
    ELSIF odd_tag IS NOT NULL THEN
        RAISE WARNING 'No page has the tag %. The view labels lists the tags.', quote_literal(left(odd_tag, 80));
    END IF;
    condition := nullif(concat_ws(
        ' AND ', '(' || nullif(array_to_string(places, ' OR '), '') || ')',
        array_to_string(mentions, ' AND '),
        (SELECT string_agg(format('m.id IN (SELECT id FROM _label WHERE %L = ANY (tags))', name), ' AND ') FROM unnest(filter.every_tag) name),
        'm.rel_val >= ' || quote_literal(filter.min_score),
        'm.id IN (SELECT id FROM _label WHERE tags && ' || quote_literal(tags) || ')',
        'm.language || ''-'' LIKE ANY (' || (SELECT quote_literal(array_agg(name || '-%')) FROM unnest(languages) name) || ')',
        'm.published >= ' || quote_literal(filter.published_from), 'm.published <= ' || quote_literal(filter.published_to)
    ), '');
END $$;
