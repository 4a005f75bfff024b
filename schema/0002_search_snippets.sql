-- Chooses the passage of a page that _search_marked makes a snippet of.

-- How a page spells these folded phrases, by their stems, with the number of the phrase. They may end a compound, if
-- `as_heads` is set, as the terms of a domain do in scoring.
CREATE FUNCTION _search_as_in_page(page text, stemmer text, phrases text[], as_heads boolean) RETURNS TABLE (number bigint, spelt text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH sought AS MATERIALIZED (
        SELECT phrase_number, place, word, _search_stem(word, stemmer) AS stem
        FROM unnest(phrases) WITH ORDINALITY given (phrase, phrase_number), unnest(_search_words(phrase)) WITH ORDINALITY part (word, place)
    ), held AS MATERIALIZED (  -- stemming is slow, and an English stem keeps its first letter
        SELECT word, _search_stem(word, stemmer) AS stem
        FROM (SELECT DISTINCT string_to_table(page, ' ') AS word) words
        WHERE word NOT IN ('', '|', E'\n')
            AND (stemmer <> 'english' OR ascii(word) > 127 OR ascii(word) = ANY (ARRAY(SELECT ascii(stem) FROM sought)))
    ), slot AS (
        SELECT phrase_number, place, array_agg(DISTINCT coalesce(held.word, sought.word)) AS forms
        FROM sought LEFT JOIN held ON held.stem = sought.stem
            OR (as_heads AND stemmer IN ('danish', 'dutch', 'german', 'norwegian', 'swedish') AND strpos(held.word, sought.stem) > 3 AND length(sought.stem) > 3)
        GROUP BY 1, 2
    )
    SELECT phrase_number, ' ' || unnest(CASE WHEN count(*) = 1 THEN min(forms) ELSE ARRAY(
        SELECT DISTINCT (regexp_matches(page, ' (' || string_agg('(?:' || array_to_string(forms, '|') || ')', ' (?:[|] )?' ORDER BY place) || ') ', 'g'))[1]
    ) END) || ' '
    FROM slot GROUP BY 1;
END $$;

-- From the block that holds most of the query, by preference a long one. The phrases are in order of rarity.
CREATE FUNCTION _search_snippet(page_id bigint, phrases text[], concepts integer[]) RETURNS text
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
    page record;
    names text[] := ARRAY(  -- only the kinds that this page mentions, however many there are
        SELECT unnest((SELECT c.phrases FROM _search_concept c WHERE c.id = term_id AND c.lineage && concepts))
        FROM (SELECT unnest(term_ids) AS term_id FROM _score WHERE id = page_id AND concepts <> '{}') hit
        LIMIT 50
    );
    sought text[];
    numbers bigint[];
    best integer;
    lines text[];
    passage text;
    half text;
    rest text;
    is_cut boolean := false;
BEGIN
    SELECT _main_text(c.text, c.boilerplate) AS text, p.title, t.folded || '' AS folded, t.stemmer INTO page
    FROM _content c JOIN _page p USING (id) JOIN _search_text t USING (id) WHERE id = page_id;
    -- Names only break ties. Else a word that names a concept would count twice, and outweigh a rarer one.
    SELECT array_agg(spelt), array_agg(CASE WHEN number > cardinality(phrases) THEN 1000 ELSE number END) INTO sought, numbers
    FROM _search_as_in_page(page.folded, page.stemmer, phrases || names, names <> '{}');

    SELECT number - 1 INTO best
    FROM string_to_table(page.folded, E'\n') WITH ORDINALITY line (folded, number)
    WHERE number > 1
    ORDER BY _search_coverage(folded, sought, numbers) DESC, octet_length(folded) < 80, number
    LIMIT 1;

    lines := (string_to_array(page.text, E'\n'))[best:best + 5];
    passage := coalesce(lines[1], page.title);
    -- Marking is slow, so a long block is halved. The halves overlap.
    WHILE length(passage) > 400 LOOP
        half := left(passage, length(passage) / 2 + 160);
        rest := substr(passage, length(passage) / 2 - 80);
        IF _search_coverage(_search_fold(left(half, -100)), sought, numbers) >= _search_coverage(_search_fold(rest), sought, numbers) THEN
            passage := regexp_replace(half, ' \S{0,30}$', '') || '…';
        ELSE
            passage := regexp_replace(rest, '^\S{0,30} ', '');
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

-- How much of the query a folded text holds. A phrase counts once, and the more the lower its number.
CREATE FUNCTION _search_coverage(folded text, spellings text[], numbers bigint[]) RETURNS double precision
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    coverage double precision := 0;
    counted bigint[] := '{}';
BEGIN
    FOR place IN 1..coalesce(cardinality(spellings), 0) LOOP
        IF strpos(folded, spellings[place]) > 0 AND numbers[place] <> ALL (counted) THEN
            counted := counted || numbers[place];
            coverage := coverage + 1 / (2.0 + numbers[place]);
        END IF;
    END LOOP;
    RETURN coverage;
END $$;
