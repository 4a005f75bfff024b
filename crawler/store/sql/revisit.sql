-- What a refresh has found.

-- Removes what was stored for URLs that have changed, to make way for what they hold now. With a reason, a page is gone.
-- It needs no lock, since only the lease's holder writes these rows.
CREATE OR REPLACE FUNCTION pg_temp.retire(ids bigint[], reasons text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO _event (id, event, reason)
    SELECT id, CASE WHEN reason IS NULL THEN 'changed' ELSE 'gone' END, reason
    FROM unnest(ids, reasons) found (id, reason)
    WHERE (SELECT true FROM _page p WHERE p.id = found.id);

    IF (SELECT keep_versions FROM _crawl) THEN
        INSERT INTO _old_page (id, fetched_at, title, content_type, text, message)
        SELECT id, fetched_at, title, content_type, (SELECT text FROM _content c WHERE c.id = p.id),
            (SELECT message FROM _response r WHERE r.id = p.id)
        FROM _page p
        WHERE id = ANY (ids);
    END IF;
    PERFORM pg_temp.delete_pages(ids);
END $$;

CREATE OR REPLACE FUNCTION pg_temp.delete_pages(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM _page WHERE id = ANY (ids);
    DELETE FROM _content WHERE id = ANY (ids);
    DELETE FROM _score WHERE id = ANY (ids);
    DELETE FROM _relevant WHERE id = ANY (ids);
    DELETE FROM _response WHERE id = ANY (ids);
    DELETE FROM _listing WHERE id = ANY (ids);
END $$;

-- Chains of redirects that passed through these URLs now end there.
CREATE OR REPLACE FUNCTION pg_temp.cut_redirects(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE _url SET next_id = NULL, final_id = NULL WHERE id = ANY (ids) AND final_id IS NOT NULL;
    WITH RECURSIVE upstream (id, end_id) AS (
        SELECT id, next_id FROM _url WHERE next_id = ANY (ids)
        UNION
        SELECT u.id, upstream.end_id FROM upstream JOIN _url u ON u.next_id = upstream.id
    )
    UPDATE _url u SET final_id = upstream.end_id FROM upstream WHERE u.id = upstream.id AND u.state = 'redirected';
END $$;

-- Ends revisits. The interval halves after a change and doubles without one; a changed URL is opened for settle().
-- A revisit that failed changes nothing, so its URL stays due.
CREATE OR REPLACE FUNCTION pg_temp.revisit(
    worker integer, ids bigint[], have_changed boolean[], failures text[], etags text[], modified_dates text[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    rules _crawl := (SELECT c FROM _crawl c);
    changed_ids bigint[] := ARRAY(SELECT id FROM unnest(ids, have_changed) v (id, has_changed) WHERE has_changed);
BEGIN
    DELETE FROM _frontier WHERE id = ANY (ids) AND is_revisit;
    UPDATE _run SET revisited = revisited + cardinality(ids), changed = changed + cardinality(changed_ids)
    WHERE id = (SELECT run_id FROM _worker WHERE id = worker);
    IF changed_ids <> '{}' THEN
        PERFORM pg_temp.cut_redirects(changed_ids);
        UPDATE _crawl SET has_stale_paths = true;
    END IF;

    UPDATE _url u SET reason = 'refresh failed: ' || v.failure
    FROM unnest(ids, failures) v (id, failure)
    WHERE u.id = v.id AND u.id = ANY (ids) AND v.failure IS NOT NULL AND u.state IN ('fetched', 'listed', 'redirected');

    UPDATE _url u
    SET state = CASE WHEN v.has_changed THEN 'open' ELSE u.state END,
        reason = CASE WHEN NOT starts_with(u.reason, 'refresh failed: ') THEN u.reason END,
        etag = coalesce(v.etag, u.etag),
        last_modified = coalesce(v.last_modified, u.last_modified),
        checked_at = now(),
        revisit_seconds = least(rules.max_interval, greatest(rules.min_interval, CASE
            WHEN v.has_changed THEN coalesce(u.revisit_seconds, rules.first_interval) / 2
            ELSE greatest(coalesce(2 * u.revisit_seconds, rules.first_interval), extract(epoch FROM now() - u.checked_at))
        END))
    FROM unnest(ids, have_changed, failures, etags, modified_dates) v (id, has_changed, failure, etag, last_modified)
    WHERE u.id = v.id AND u.id = ANY (ids) AND v.failure IS NULL;
END $$;

-- Counts a failed attempt against the URL that a dead worker was reading.
CREATE OR REPLACE FUNCTION pg_temp.blame(worker integer, culprit bigint, cause text, max_attempts integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    lease _frontier;
BEGIN
    PERFORM pg_temp.lock_frontier();
    SELECT * INTO lease FROM _frontier WHERE id = culprit AND worker_id = worker;
    IF NOT FOUND THEN
        RETURN;
    ELSIF lease.attempts + 1 < max_attempts THEN
        PERFORM pg_temp.give_back(ARRAY[culprit], '{2}', ARRAY[cause], '{}');
    ELSIF lease.is_revisit THEN
        PERFORM pg_temp.revisit(worker, ARRAY[culprit], '{false}', ARRAY[cause], '{}', '{}');
    ELSE
        PERFORM pg_temp.settle(
            worker, ARRAY[id], ARRAY[url], ARRAY[host_id], '{failed}', ARRAY[cause], '{}', '{true}', '{}', '{}', '{}'
        ) FROM _url WHERE id = culprit;
    END IF;
END $$;
