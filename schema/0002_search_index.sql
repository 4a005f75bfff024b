-- The search index, and how it catches up. Deleting a page deletes its rows.

-- The costly part, which only a change of the page outdates. The last two columns are stored apart, so that ranking
-- reads only the GIN index and narrow rows.
CREATE TABLE _search_text (
    id bigint PRIMARY KEY REFERENCES _page ON DELETE CASCADE,
    length real NOT NULL,  -- in words
    is_outdated boolean NOT NULL DEFAULT false,
    stemmer text NOT NULL,
    -- Each stem's key plus the grade of its count, so that the index gives term frequencies. A stem in the title also has
    -- its bare key. The title itself has its key plus 1, and without the site's name its bare key.
    keys bigint[] NOT NULL,
    folded text NOT NULL  -- the title, then the main text
) WITH (toast_tuple_target = 128);
CREATE INDEX _search_text_keys ON _search_text USING gin (keys) WITH (gin_pending_list_limit = 32768);
ALTER TABLE _search_text ALTER keys SET STORAGE EXTERNAL, ALTER folded SET STORAGE EXTERNAL,
    ALTER keys SET STATISTICS 0, ALTER folded SET STATISTICS 0;

-- A Bloom filter of each page's words and pairs of neighbouring words. It spares a phrase the reading of most pages.
CREATE TABLE _search_signature (
    id bigint PRIMARY KEY REFERENCES _search_text ON DELETE CASCADE,
    bits bigint[] NOT NULL
);
ALTER TABLE _search_signature ALTER bits SET STORAGE PLAIN, ALTER bits SET STATISTICS 0;

-- The cheap part: a copy of the repository, which a rescore outdates.
CREATE TABLE _search_member (
    id bigint NOT NULL REFERENCES _page ON DELETE CASCADE,
    rel_val double precision NOT NULL,
    standing double precision NOT NULL,  -- rel_val on a scale that domains share: 0 at the limit, a half at twice it
    vocabulary bigint NOT NULL,  -- as in _search_state
    published date,
    is_first boolean NOT NULL,  -- true in one row of each page
    language text,
    domain text NOT NULL,
    meta_domain text NOT NULL,
    concepts integer[] NOT NULL,  -- those that the page mentions in all its domains, and every concept above them
    mentions smallint[] NOT NULL,  -- for each: two for a match of its term or a synonym, and one for a match of a kind
    other_concepts integer[] NOT NULL,  -- of the domains that the page is not in. The filter takes them, and expansion does not
    PRIMARY KEY (id, domain)
);
CREATE INDEX _search_member_concepts ON _search_member USING gin (concepts) WHERE is_first;

-- The pages' words, for spelling, for accents, and to tell what a word will cost to look up. It may hold words of pages that
-- have left, so `forget` empties it.
CREATE TABLE _search_word (
    pages integer NOT NULL,
    word text COLLATE "C" PRIMARY KEY,
    family text COLLATE "C" NOT NULL  -- _search_family
) WITH (fillfactor = 70);
CREATE INDEX ON _search_word (family);
ALTER TABLE _search_word ALTER word SET STATISTICS 0, ALTER family SET STATISTICS 0;

ALTER TABLE _search_state
    DROP most_domains,
    ADD concept_digest text,  -- as in _crawl, when the names were learnt
    ADD name_stemmers text[] NOT NULL DEFAULT '{}',  -- of the domains' languages
    ADD stemmers text[] NOT NULL DEFAULT '{}',  -- of the pages, the commonest first
    ADD pages bigint NOT NULL DEFAULT 0,
    ADD mean_length real NOT NULL DEFAULT 1,
    ADD counted_pages bigint DEFAULT 0,  -- in _search_word, with those that have left or changed; null: it is to be refilled
    ADD server integer;  -- the major version whose stemmers made the index

CREATE OR REPLACE FUNCTION _search_is_current() RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM _search_pending) AND EXISTS (
        SELECT FROM _search_stamp WHERE version IS NULL OR (rules, progress) IN (
            SELECT rules, progress FROM _search_state WHERE server = current_setting('server_version_num')::integer / 10000
        )
    );
END $$;

-- Equal for words that differ only in accents or by an English plural.
CREATE FUNCTION _search_family(word text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN _search_unaccented(_search_english_singular(word));

-- The words of a folded text. In scripts without spaces, each two neighbouring characters count as a word too.
CREATE FUNCTION _search_units(folded text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    words text[] := string_to_array(btrim(folded), ' ');
BEGIN
    IF octet_length(folded) > length(folded) AND folded ~ ('[' || _search_unspaced() || ']') THEN
        words := words || ARRAY(
            SELECT word || ' ' || next FROM unnest(words, words[2:]) pair (word, next)
            WHERE _search_is_unspaced(word) AND _search_is_unspaced(next)
        );
    END IF;
    RETURN array_remove(array_remove(words, '|'), E'\n');
END $$;

-- A stem's hash, with the last four bits left free.
CREATE FUNCTION _search_key(stem text, stemmer text) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN hashtextextended(stemmer || ':' || stem, 0) & ~15;

CREATE FUNCTION _search_title_key(title text) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN _search_key(_search_unaccented(replace(_search_phrase(title), '| ', '')), 'title');

-- The least count of each grade.
CREATE FUNCTION _search_grades() RETURNS integer[] LANGUAGE sql IMMUTABLE RETURN '{1,2,3,4,5,7,10,15,25,50}'::integer[];

-- Words as a signature holds them. Most plurals then equal their singulars, so a phrase has few hashes to test.
CREATE FUNCTION _search_clipped(words text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN left(replace(replace(words || ' ', 's ', ' '), 'e ', ' '), -1);

-- Its high half chooses an element of a signature, and its low half three bits of that.
CREATE FUNCTION _search_hash(words text) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN hashtextextended(words, 0) & 9223372036854775807;

CREATE FUNCTION _search_mask(hash bigint) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (1::bigint << (hash & 63)::integer) | (1::bigint << (hash >> 6 & 63)::integer) | (1::bigint << (hash >> 12 & 63)::integer);

CREATE FUNCTION _search_signature_of(folded text) RETURNS bigint[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    words text[] := string_to_array(_search_clipped(folded), ' ');
    size integer := least(cardinality(words) / 5 + 1, 900);
    bits bigint[] := array_fill(0::bigint, ARRAY[size], '{0}');
    hash bigint;
BEGIN
    FOREACH hash IN ARRAY ARRAY(
        SELECT _search_hash(unnest(words)) UNION SELECT _search_hash(unnest(words) || ' ' || unnest(words[2:] || ''::text))
    ) LOOP
        bits[(hash >> 32) % size] := bits[(hash >> 32) % size] | _search_mask(hash);
    END LOOP;
    RETURN bits;
END $$;

CREATE FUNCTION _search_forget_words() RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock('_search_state'::regclass::oid::bigint);
    DELETE FROM _search_word;
    UPDATE _search_state SET counted_pages = NULL, rules = NULL;
$$;

CREATE FUNCTION _search_recount_words() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM _search_word;
    INSERT INTO _search_word (word, family, pages)
    SELECT word, _search_family(word), count(*)
    FROM _search_text, LATERAL (SELECT DISTINCT unnest(_search_units(folded || '')) AS word) unit
    WHERE octet_length(word) <= 100 GROUP BY word;
    UPDATE _search_state SET counted_pages = (SELECT count(*) FROM _search_text);
END $$;

-- Lists the pages that are behind, and returns their number.
CREATE FUNCTION _search_plan() RETURNS bigint
LANGUAGE plpgsql SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    this_server integer := current_setting('server_version_num')::integer / 10000;
    stamp record;
    known _search_state;
    active record;
    hashed bigint;
BEGIN
    IF _search_is_current() THEN
        RETURN 0;
    END IF;
    PERFORM pg_advisory_xact_lock('_search_state'::regclass::oid::bigint);
    INSERT INTO _search_state (server) VALUES (this_server) ON CONFLICT DO NOTHING;
    UPDATE _search_state SET server = this_server, rules = NULL, concept_digest = NULL WHERE server <> this_server;
    IF FOUND THEN  -- its stemmers may differ
        DELETE FROM _search_member;
        DELETE FROM _search_text;
    END IF;
    SELECT * INTO known FROM _search_state;
    SELECT * INTO stamp FROM _search_stamp;  -- first, so that whatever changes from here on outdates it

    IF stamp.rules IS DISTINCT FROM known.rules THEN
        SELECT version, concat(concept_digest, ARRAY(SELECT languages::text FROM _domain WHERE version = c.version ORDER BY id)) AS digest
        INTO active FROM _crawl c;  -- together, since a rescore may be committing
        hashed := hashtextextended(concat_ws(' ', active.version, active.digest), 0);
        IF known.concept_digest IS DISTINCT FROM active.digest THEN  -- new weights change no name
            UPDATE _search_state SET concept_digest = active.digest;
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
    RETURN _search_pages_left();
END $$;

CREATE FUNCTION _search_index_members(ids bigint[], known _search_state) RETURNS void
LANGUAGE plpgsql AS $$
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
        SELECT page.*, found.*, (SELECT published FROM _content WHERE id = page.id), (SELECT language FROM _page WHERE id = page.id)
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
    )
    INSERT INTO _search_member (
        id, rel_val, standing, vocabulary, published, is_first, language, domain, meta_domain, concepts, mentions, other_concepts
    )
    SELECT m.id, m.rel_val, round(1e6 - 1e6 * d.unit / (greatest(m.rel_val - d.rel_lmt, 0) + d.unit)) / 1e6, known.vocabulary,
        published, d.id = domain_ids[1], language, d.name, concat(d.name, '/', m.extension), concepts, mentions, other_concepts
    FROM member m JOIN page USING (id) JOIN scale d ON d.id = m.domain_id;
END $$;

-- Call it after _search_index_members. A page of unknown language is taken to be in that of its domain.
CREATE FUNCTION _search_index_texts(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    stemmers text[];
BEGIN
    WITH page AS MATERIALIZED (
        SELECT id, (
            SELECT _search_stemmer(coalesce(language, usual))
            FROM _search_member, LATERAL (SELECT (SELECT languages[1] FROM _domain JOIN _crawl USING (version) WHERE name = domain) AS usual) d
            WHERE id = given.id ORDER BY usual LIMIT 1
        ) AS stemmer  -- null if it has left the repository
        FROM unnest(ids) given (id)
    ), behind AS MATERIALIZED (
        SELECT * FROM page WHERE (SELECT NOT is_outdated AND stemmer = page.stemmer FROM _search_text WHERE id = page.id) IS NOT TRUE
    ), deleted AS (
        DELETE FROM _search_text WHERE id = ANY (ARRAY(SELECT id FROM behind))
    )
    SELECT array_agg(id), array_agg(stemmer) INTO ids, stemmers FROM behind WHERE stemmer IS NOT NULL;
    PERFORM _search_write_texts(ids, stemmers) WHERE ids IS NOT NULL;
END $$;

-- Many pages at a time, so that each word is stemmed and counted once.
CREATE FUNCTION _search_write_texts(ids bigint[], page_stemmers text[]) RETURNS void
LANGUAGE plpgsql SET enable_nestloop = off SET enable_mergejoin = off SET enable_sort = off AS $$
BEGIN
    WITH page AS MATERIALIZED (
        SELECT id, stemmer, title, _search_fold(title || E'\n' || (SELECT _main_text(text, boilerplate) FROM _content WHERE id = given.id)) AS folded
        FROM (SELECT *, (SELECT title FROM _page WHERE id = pair.id) FROM unnest(ids, page_stemmers) pair (id, stemmer) OFFSET 0) given
    ), counted AS MATERIALIZED (
        SELECT id, stemmer, word, times
        FROM page, LATERAL (SELECT word, count(*)::integer AS times FROM (SELECT unnest(_search_units(folded)) AS word) unit GROUP BY 1) words
    ), word AS MATERIALIZED (
        SELECT stemmer, word, count(*) AS pages, _search_key(_search_stem(word, stemmer), stemmer) AS key FROM counted GROUP BY 1, 2
    ), vocabulary AS (
        INSERT INTO _search_word AS known (word, family, pages)
        SELECT word, _search_family(word), sum(pages) FROM word WHERE octet_length(word) <= 100 GROUP BY word
        ON CONFLICT (word) DO UPDATE SET pages = known.pages + excluded.pages
    ), stemmed AS (
        SELECT id, sum(times) AS length, array_agg(key + width_bucket(times, _search_grades())) AS keys
        FROM (SELECT id, key, sum(times)::integer AS times FROM counted JOIN word USING (stemmer, word) GROUP BY 1, 2) stem
        GROUP BY id
    ), signature AS (
        INSERT INTO _search_signature (id, bits) SELECT id, _search_signature_of(folded) FROM page
    )
    INSERT INTO _search_text (id, length, stemmer, folded, keys)
    SELECT id, coalesce(length, 0), stemmer, folded, keys
        || ARRAY(SELECT _search_key(_search_stem(unnest(_search_units(split_part(folded, E'\n', 1))), stemmer), stemmer))
        || array_remove(ARRAY[_search_title_key(title) + 1, _search_title_key(substring(title FROM '^(.*?) [-|\u00b7\u00bb\u2013\u2014] '))], NULL)
    FROM page LEFT JOIN stemmed USING (id);
    UPDATE _search_state SET counted_pages = counted_pages + cardinality(ids);
END $$;

-- For pages that a refresh rewrites in place. They stay searchable as they were, until the crawl ends.
-- The caller has locked their rows of _page, so no search is indexing them.
CREATE FUNCTION _search_outdate(ids bigint[], rewritten bigint[]) RETURNS void LANGUAGE sql AS $$
    UPDATE _search_member SET vocabulary = 0 WHERE id = ANY (ids);
    UPDATE _search_text SET is_outdated = true WHERE id = ANY (rewritten);
$$;

-- Indexes pending pages for about this long, and returns how many are left. Searches take turns at it.
-- It never waits for a crawl or a forget, so it cannot deadlock with one.
CREATE FUNCTION _search_catch_up(patience interval) RETURNS bigint
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off SET work_mem = '64MB' SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    deadline timestamptz;
    batch bigint[];
    held bigint[];
BEGIN
    PERFORM pg_advisory_xact_lock('_search_state'::regclass::oid::bigint);
    deadline := clock_timestamp() + patience;
    LOOP
        batch := ARRAY(SELECT id FROM _search_pending ORDER BY id LIMIT 500);
        held := ARRAY(SELECT id FROM _page WHERE id = ANY (batch) FOR KEY SHARE SKIP LOCKED);
        IF cardinality(held) < (SELECT count(*) FROM _page WHERE id = ANY (batch)) THEN
            UPDATE _search_state SET rules = NULL;  -- it is being deleted, but that may be rolled back
        END IF;
        PERFORM _search_index_members(held, known) FROM _search_state known;
        PERFORM _search_index_texts(held);
        DELETE FROM _search_pending WHERE id = ANY (batch);
        EXIT WHEN cardinality(batch) < 500 OR clock_timestamp() > deadline;
    END LOOP;
    RETURN _search_pages_left();
END $$;

-- Once none is left, it also updates the figures of the whole index.
CREATE FUNCTION _search_pages_left() RETURNS bigint LANGUAGE plpgsql SET enable_seqscan = on AS $$
BEGIN
    IF EXISTS (SELECT FROM _search_pending) THEN
        RETURN (SELECT count(*) FROM _search_pending);
    END IF;
    UPDATE _search_state SET (stemmers, pages, mean_length) = (
        SELECT coalesce(array_agg(stemmer ORDER BY size DESC, stemmer), '{}'), coalesce(sum(size), 0), greatest(sum(words) / sum(size), 1)
        FROM (SELECT stemmer, count(*) AS size, sum(length::float8) AS words FROM _search_text GROUP BY 1) language
    );
    PERFORM _search_recount_words() FROM _search_state WHERE counted_pages IS NULL OR counted_pages > 1.2 * pages;
    -- Else every lookup reads those lists through.
    PERFORM gin_clean_pending_list(oid) FROM pg_class
    WHERE oid = ANY ('{_search_text_keys,_search_member_concepts}'::regclass[]) AND pg_has_role(relowner, 'USAGE');
    RETURN 0;
END $$;
