-- A worker changes frontier rows before it has the lock that guards _queue, and sets the heads itself once it has.

-- Looks up the best URL of each of these lanes again. No pair may come twice.
CREATE FUNCTION _refresh_heads(hosts bigint[], lanes smallint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH change AS MATERIALIZED (
        SELECT t.host_id, t.lane, head.priority, head.arrival, known.ctid AS place
        FROM unnest(hosts, lanes) t (host_id, lane)
        LEFT JOIN LATERAL (
            SELECT f.priority, f.arrival FROM _frontier f
            WHERE f.host_id = t.host_id AND f.lane = t.lane AND f.is_ready
            ORDER BY f.priority DESC, f.arrival LIMIT 1
        ) head ON true
        LEFT JOIN LATERAL (
            SELECT q.ctid, q.* FROM _queue q WHERE q.host_id = t.host_id AND q.lane = t.lane LIMIT 1
        ) known ON true
        WHERE (head.priority, head.arrival) IS DISTINCT FROM (known.priority, known.arrival)
    ), emptied AS (
        DELETE FROM _queue WHERE ctid = ANY (ARRAY(SELECT place FROM change WHERE arrival IS NULL))
    ), moved AS (
        UPDATE _queue q SET priority = change.priority, arrival = change.arrival
        FROM change WHERE q.ctid = change.place AND change.arrival IS NOT NULL
    )
    INSERT INTO _queue (host_id, lane, priority, arrival, share_id)
    SELECT host_id, lane, priority, arrival, _share_of(lane, host_id) FROM change WHERE place IS NULL;
END $$;

CREATE OR REPLACE FUNCTION _refresh_queues() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    hosts bigint[];
    lanes smallint[];
BEGIN
    IF current_setting('ontocrawl.sets_heads', true) = 'on' THEN
        RETURN NULL;
    ELSIF TG_OP = 'INSERT' THEN
        SELECT array_agg(host_id), array_agg(lane) INTO hosts, lanes
        FROM (SELECT DISTINCT host_id, lane FROM new_rows WHERE is_ready) touched;
    ELSIF TG_OP = 'DELETE' THEN
        SELECT array_agg(host_id), array_agg(lane) INTO hosts, lanes
        FROM (SELECT DISTINCT host_id, lane FROM old_rows WHERE is_ready) touched;
    ELSE
        SELECT array_agg(host_id), array_agg(lane) INTO hosts, lanes
        FROM (
            SELECT host_id, lane FROM old_rows WHERE is_ready UNION SELECT host_id, lane FROM new_rows WHERE is_ready
        ) touched;
    END IF;
    IF hosts IS NOT NULL THEN
        PERFORM _refresh_heads(hosts, lanes);
    END IF;
    RETURN NULL;
END $$;
