-- How search reads words. Pages, queries, names and snippets all pass through _search_fold, so they cannot disagree.
-- Stems and stop words are PostgreSQL's. Its parser is not used: it would make C++ into C, and a Chinese sentence into one word.
-- Of revision 0001 there remain the classes of characters, the English plurals, _search_marked and the tests for a stale index.

DROP FUNCTION _search, _search_facets, _search_best, _search_literal_hits, _search_other_hits, _search_snippet,
    _search_filter_sql, _search_order_sql, _search_match_sql, _search_ids, _search_unwanted, _search_literally, _search_graded,
    _search_has_phrase, _search_clauses, _search_parts, _search_concepts_named, _search_phrase, _search_prepare,
    _search_catch_up, _search_index_pages, _search_lexemes, _search_plan, _search_learn_concepts;
DROP TYPE _search_hit, _search_clause, _search_part;
DROP TABLE _search_text, _search_member, _search_concept, _search_name;
TRUNCATE _search_pending, _search_state;

-- Words in lower case, with a space on each side. Punctuation becomes the word |, and a line's end a word of its own,
-- so a phrase is a substring and lines keep their numbers. Capitals stand for the symbols that count.
CREATE OR REPLACE FUNCTION _search_fold(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    plain text := given;
BEGIN
    IF octet_length(plain) > length(plain) THEN
        plain := regexp_replace(plain, '[\u00ad\u200c-\u200f\u2060\ufe0f\ufeff\U0001f3fb-\U0001f3ff]', '', 'g');
        plain := regexp_replace(plain, '[\u2120\u2122]', '|', 'g');
        plain := lower(CASE WHEN plain IS NFKC NORMALIZED THEN plain ELSE normalize(plain, NFKC) END);
        -- The vowel marks of Hebrew and Arabic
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
    RETURN ' ' || array_to_string(array_remove(string_to_array(replace(plain, E'\n', E' \n '), ' '), ''), ' ') || ' ';
END $$;

-- A name or a phrase as it would stand in a folded page; null if it has no word.
CREATE FUNCTION _search_phrase(given text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN ' ' || nullif(btrim(_search_fold(replace(given, E'\n', ' ')), ' |'), '') || ' ';

-- Whether it starts with a character that _search_fold makes a word of its own.
CREATE FUNCTION _search_is_unspaced(word text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN ascii(word) > 3584 AND word ~ ('^[' || _search_unspaced() || ']');

CREATE FUNCTION _search_unaccented(word text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    IF octet_length(word) = length(word) THEN
        RETURN word;
    END IF;
    word := translate(regexp_replace(normalize(word, NFD), '[\u0300-\u036f\u0653-\u0655]', '', 'g'), 'øłđðħı', 'olddhi');
    IF word ~ '[\u0600-\u096f]' THEN  -- keyboards differ in the yeh and kaf of Arabic and Persian, and in digits
        word := translate(translate(word, 'یىک', 'ييك'), '٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹०१२३४५६७८९', repeat('0123456789', 3));
    END IF;
    RETURN replace(replace(word, 'æ', 'ae'), 'œ', 'oe');
END $$;

-- What an English word shares with its plural. The stemmer alone would miss "mice" and "batsmen".
CREATE FUNCTION _search_english_singular(word text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN coalesce(_search_irregulars() ->> word, CASE
    WHEN word LIKE ANY ('{%shelves,%wolves}') THEN left(word, -3) || 'f'
    WHEN word LIKE ANY ('{%knives,%wives}') THEN left(word, -3) || 'fe'
    WHEN word LIKE '%bacteria' THEN left(word, -1) || 'um'
    WHEN word LIKE '%children' THEN left(word, -3)
    ELSE _search_singular(word)
END);

-- How to stem a language: by the name of its Snowball stemmer if this server has one, else 'prefix', or 'none'.
-- In scripts without spaces only foreign words have endings, and most of those are English.
CREATE FUNCTION _search_stemmer(language text) RETURNS text LANGUAGE sql STABLE
RETURN (
    SELECT CASE WHEN name = 'none' OR EXISTS (SELECT FROM pg_ts_dict WHERE dictname = (name || '_stem')::name) THEN name ELSE 'prefix' END
    FROM substring(
        ' ar:arabic bs:serbian ca:catalan da:danish de:german el:greek en:english es:spanish et:estonian eu:basque fi:finnish'
        ' fr:french ga:irish hi:hindi hr:serbian hu:hungarian hy:armenian id:indonesian it:italian lt:lithuanian nb:norwegian'
        ' ne:nepali nl:dutch nn:norwegian no:norwegian pt:portuguese ro:romanian ru:russian sr:serbian sv:swedish ta:tamil'
        ' tr:turkish yi:yiddish vi:none ja:english km:english ko:english lo:english my:english th:english zh:english'
        FROM ' ' || substring(lower(coalesce(language, 'en')) FROM '^[a-z]+') || ':([a-z]+)'
    ) name
);

-- Null for a stop word, and where the language has no stemmer.
CREATE FUNCTION _search_snowball(word text, stemmer text) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN stemmer NOT IN ('none', 'prefix') THEN (ts_lexize(('pg_catalog.' || stemmer || '_stem')::regdictionary, word))[1] END;

-- What the forms of a folded word share. It has no accents, but for Vietnamese, where they tell most words apart.
CREATE FUNCTION _search_stem(word text, stemmer text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF stemmer = 'english' AND ascii(word) > 879 THEN  -- as in a page too short to tell its language
        stemmer := CASE ascii(word) >> 8 WHEN 3 THEN 'greek' WHEN 4 THEN 'russian' WHEN 6 THEN 'arabic' ELSE stemmer END;
    END IF;
    IF stemmer = 'none' OR _search_is_unspaced(word) THEN
        RETURN word;
    ELSIF stemmer = 'english' THEN
        word := coalesce((ts_lexize('pg_catalog.english_stem', _search_english_singular(word)))[1], word);
    ELSIF stemmer = 'prefix' THEN  -- five letters, less a vowel at the end, or Hebrew's "and", "the", "in" and "to" at the start
        word := _search_unaccented(word);
        RETURN CASE WHEN word ~ '[0-9]' THEN word ELSE left(regexp_replace(
            word, '^\u05d5?[\u05d1\u05d4\u05dc]?(?=...)|(?<=...)[aeiouy\u0430\u0435\u0438\u043e\u0443\u044b-\u044f\u0456]+$', '', 'g'
        ), 5) END;
    ELSIF stemmer <> 'german' OR word NOT LIKE '___s' THEN  -- Snowball would file Kurs under Kur, and apart from Kurse
        word := coalesce(_search_snowball(word, stemmer), word);
    END IF;
    RETURN CASE WHEN octet_length(word) = length(word) THEN word ELSE _search_unaccented(word) END;
END $$;
