-- How workers keep out of each other's way. These functions, like all in this folder, live in each session's temporary
-- schema, so they change with the code and need no migration.
--
-- A worker's transaction has two parts. In the first, which many workers run at once, it writes rows that nobody else
-- can see or wants: its pages, new URLs with their paths, and priorities. In the second it holds the frontier lock, and
-- does what depends on the others: queues, known URLs' paths, budgets and slots.
--
-- The holder of the lock must not wait for a row of a worker that is waiting for the lock. So the first part takes what
-- the second will need, in one order for all: pages, hosts, new URLs, frontier rows. Priorities and leases pass over a
-- row that is taken. A rare clash that remains ends as a deadlock, and the batch is sent again.

-- For any change but a worker's: waits for all workers' transactions, and keeps them out until this one ends.
CREATE OR REPLACE FUNCTION pg_temp.lock_frontier() RETURNS void
LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock('_frontier'::regclass::oid::bigint)
$$;

-- Begins the first part.
CREATE OR REPLACE FUNCTION pg_temp.enter(worker integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    last_seen timestamptz;
BEGIN
    PERFORM pg_advisory_xact_lock_shared('_frontier'::regclass::oid::bigint);
    SELECT heartbeat INTO last_seen FROM _worker WHERE id = worker;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'worker % has expired', worker USING ERRCODE = 'OC001';
    END IF;
    IF last_seen < clock_timestamp() - interval '2 seconds' THEN
        UPDATE _worker SET heartbeat = clock_timestamp() WHERE id = worker;
    END IF;
END $$;

-- Begins the second part, unless it has begun.
CREATE OR REPLACE FUNCTION pg_temp.lock_among_workers() RETURNS void
LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock('_queue'::regclass::oid::bigint)
$$;

-- Lets the commit release the lock without waiting for the disk. Call await_disk() after it.
CREATE OR REPLACE FUNCTION pg_temp.postpone_flush() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('synchronous_commit', 'off', true),
        set_config('ontocrawl.has_written', (pg_current_xact_id_if_assigned() IS NOT NULL)::text, false);
END $$;

-- In a transaction of its own, whose commit then flushes the log up to here, as the server's settings ask. A row lock is
-- the least that is logged. Other workers may see the batch a moment sooner, but they too flush before they act on it.
CREATE OR REPLACE FUNCTION pg_temp.await_disk(worker integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM _worker WHERE id = worker AND current_setting('ontocrawl.has_written')::boolean FOR KEY SHARE;
END $$;
