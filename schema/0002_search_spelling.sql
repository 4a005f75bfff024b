-- Corrects the words of a query that no page has, from the repository's own words.

-- Patterns for LIKE: these with a letter dropped, changed or added, or with two letters swapped.
CREATE FUNCTION _search_edits(patterns text[]) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(
    SELECT DISTINCT left(word, at) || unnest(ARRAY[
        substr(word, at + 2), '_' || substr(word, at + 2), '_' || substr(word, at + 1),
        reverse(substr(word, at + 1, 2)) || substr(word, at + 3)
    ])
    FROM unnest(patterns) word, generate_series(0, length(word)) at
);

-- The nearest word of a repository page: one edit away, or two for a longer word. Then the one with the most
-- letters in common is taken, and then the commonest.
CREATE FUNCTION _search_nearest_word(typed text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    plain text := _search_unaccented(typed);
    size integer := length(plain);
    most_edits integer := CASE WHEN size > 5 THEN 2 ELSE 1 END;
    once text[] := _search_edits(ARRAY[plain]);
    allowed text[] := CASE most_edits WHEN 2 THEN _search_edits(once) ELSE once END;
    fewest_pages integer := (SELECT pages / 20000 + 1 FROM _search_state);  -- among many pages, the rarest words are slips too
BEGIN
    RETURN (
        SELECT word FROM (
            SELECT word COLLATE "default"
            FROM (
                SELECT word, pages, _search_unaccented(word) AS bare FROM _search_word
                WHERE pages >= fewest_pages AND length(word) BETWEEN size - most_edits AND size + most_edits
                    AND length(translate(word, typed, '')) <= most_edits + octet_length(word) - length(word)
                OFFSET 0
            ) similar_word
            WHERE length(translate(plain, bare, '')) <= most_edits AND bare LIKE ANY (allowed) AND word = lower(word)
            ORDER BY bare LIKE ANY (once) DESC, length(translate(plain, bare, '')) + length(translate(bare, plain, '')),
                pages DESC, word
            LIMIT 5
        ) candidate
        WHERE EXISTS (  -- _search_word may be behind
            SELECT FROM _search_pages_with(_search_graded(_search_word_keys(word))) page (id)
            WHERE (SELECT strpos(folded, ' ' || word || ' ') > 0 FROM _search_text t WHERE t.id = page.id)
                AND (SELECT true FROM _member m WHERE m.id = page.id LIMIT 1)
        )
        LIMIT 1
    );
END $$;

-- The query with at most three words corrected; null if it needs no correction, or none is found.
CREATE FUNCTION _search_spelling(query text) RETURNS text
LANGUAGE plpgsql STABLE SET jit = off SET max_parallel_workers_per_gather = 0 SET client_min_messages = error AS $$
DECLARE
    terms _search_term[] := _search_terms(_search_parts(query));
    common float8 := (SELECT _search_rarity(500, pages) FROM _search_state);  -- such a word is slow to look up, and surely there
    corrected text := query;
    typed text;
BEGIN
    FOR typed IN
        SELECT word FROM unnest(terms) t
        WHERE is_sought AND length(word) BETWEEN 3 AND 30 AND word !~ '[0-9A-Z]' AND NOT _search_is_unspaced(word)
            AND NOT EXISTS (SELECT FROM unnest(terms) name WHERE t.place BETWEEN name.place AND name.last_place)
            AND (rarity < common OR _search_has_page(_search_graded(keys))) IS FALSE
        ORDER BY place LIMIT 3
    LOOP
        corrected := regexp_replace(
            corrected, '\m' || replace(replace(typed, 'ss', '(?:ss|ß)'), 'σ', '(?:σ|ς)') || '\M', coalesce(_search_nearest_word(typed), '\&'), 'gi'
        );
    END LOOP;
    RETURN nullif(corrected, query);
END $$;

CREATE FUNCTION _search_has_page(wanted bigint[]) RETURNS boolean LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN EXISTS (SELECT FROM _search_text WHERE keys && wanted);
END $$;
