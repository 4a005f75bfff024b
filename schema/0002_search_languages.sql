-- Search finds a term's words in the forms in which scoring finds them.

-- As before, but without the vowel marks of Hebrew and Arabic.
CREATE OR REPLACE FUNCTION _search_fold(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    plain text := given;
BEGIN
    IF octet_length(plain) > length(plain) THEN
        plain := regexp_replace(plain, '[\u00ad\u200c-\u200f\u2060\ufe0f\ufeff\U0001f3fb-\U0001f3ff]', '', 'g');
        plain := lower(normalize(regexp_replace(plain, '[\u2120\u2122]', '|', 'g'), NFKC));
        plain := regexp_replace(plain, '[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]', '', 'g');
        plain := replace(replace(replace(replace(plain, 'ß', 'ss'), 'ς', 'σ'), '♯', '#'), 'i̇', 'i');
        plain := regexp_replace(regexp_replace(plain, '[\u2019\u02bc]', '''', 'g'), '[\u200b\u2010\u2013]', ' ', 'g');
        plain := regexp_replace(plain, '[' || _search_unspaced() || ']', ' \& ', 'g');
    ELSE
        plain := lower(plain);
    END IF;
    IF strpos(plain, '++') > 0 THEN
        plain := regexp_replace(plain, '([a-z])\+\+', '\1PLUS ', 'g');
    END IF;
    IF strpos(plain, '#') > 0 THEN
        plain := regexp_replace(plain, '([a-z])#\Y', '\1SHARP ', 'g');
    END IF;
    IF strpos(plain, '.net') > 0 THEN
        plain := regexp_replace(plain, '\Y\.net\M', ' DOTnet', 'g');
    END IF;
    IF strpos(plain, '''') > 0 THEN
        plain := replace(replace(regexp_replace(plain, '\y''s\M', '', 'g'), 's'' ', 's '), 'n''t', 'nT');
    END IF;
    plain := regexp_replace(
        replace(plain, '-', ' '), '[' || _search_punctuation() || '][ ' || _search_punctuation() || ']*', ' | ', 'g'
    );
    RETURN ' ' || array_to_string(ARRAY(
        SELECT CASE
            WHEN octet_length(word) > 200 THEN md5(word)
            WHEN _search_irregulars() ? word THEN _search_irregulars() ->> word
            ELSE _search_singular(word)
        END
        FROM string_to_table(replace(plain, E'\n', E' \n '), ' ') word
        WHERE word <> ''
    ), ' ') || ' ';
END $$;

-- The forms of the words in the active tables, for languages other than English. Both columns are folded.
-- Scoring's own rules write them. PostgreSQL's stemmers would join other words, and differ between its versions.
CREATE TABLE _search_form (
    word text NOT NULL,
    form text NOT NULL,
    is_compound boolean NOT NULL,  -- the word is its head. A search for the word finds it, but not the other way round
    place integer NOT NULL  -- the commonest forms come first
);
CREATE INDEX ON _search_form (word, place);
CREATE INDEX ON _search_form (form);
ALTER TABLE _crawl ADD COLUMN forms_of text NOT NULL DEFAULT '';  -- a digest of the names whose forms those are

-- A folded phrase with its words in other forms, or else as the tables write them. At most 100, and itself first.
CREATE FUNCTION _search_variants(phrase text, as_in_tables boolean) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    variants text[] := '{" "}';
    typed text;
BEGIN
    FOREACH typed IN ARRAY string_to_array(btrim(phrase), ' ') LOOP
        variants := ARRAY(
            SELECT start || choice || ' '
            FROM unnest(variants) WITH ORDINALITY earlier (start, number), (
                SELECT choice, row_number() OVER (ORDER BY min(place), choice) AS number
                FROM (
                    SELECT typed, -1
                    UNION ALL
                    SELECT CASE WHEN as_in_tables THEN other.word ELSE other.form END, other.place
                    FROM _search_form own JOIN _search_form other USING (word)
                    WHERE own.form = typed AND NOT own.is_compound AND (NOT other.is_compound OR phrase NOT LIKE ' % % ')
                ) found (choice, place)
                GROUP BY choice
            ) choices
            ORDER BY earlier.number * choices.number, earlier.number
            LIMIT 100
        );
    END LOOP;
    RETURN variants;
END $$;

CREATE OR REPLACE FUNCTION _search_concepts_named(name text) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    ids integer[] := (SELECT array_agg(concept_id) FROM _search_name WHERE words = _search_words(name));
BEGIN
    IF ids IS NULL AND name IS NOT NULL AND EXISTS (SELECT FROM _search_form) THEN
        SELECT array_agg(DISTINCT concept_id) INTO ids
        FROM unnest(_search_variants(name, true)) variant,
            LATERAL (SELECT concept_id FROM _search_name WHERE words = _search_words(variant) OFFSET 0) named;
    END IF;
    RETURN ids;
END $$;

ALTER FUNCTION _search_clauses RENAME TO _search_typed_clauses;

-- Each variant of a clause is one more way to meet its choice.
CREATE FUNCTION _search_clauses(query text) RETURNS _search_clause[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    typed _search_clause[] := _search_typed_clauses(query);
BEGIN
    IF NOT EXISTS (SELECT FROM _search_form) THEN
        RETURN typed;
    END IF;
    RETURN typed || ARRAY(
        SELECT (
            choice,
            CASE WHEN is_compound THEN ARRAY(SELECT ' ' || unnest(_search_words(variant)) || ' ') ELSE ARRAY[variant] END,
            NULL, is_compound
        )::_search_clause
        FROM unnest(typed), unnest((_search_variants(replace(array_to_string(phrases, ''), '  ', ' '), false))[2:]) variant
    );
END $$;
