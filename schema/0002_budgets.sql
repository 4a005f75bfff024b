-- A run's own budget, which the run that resumes it takes over.
ALTER TABLE _run
    ADD tried_before bigint,  -- _crawl.tried when the budget was granted. Null: only max_pages held
    ADD max_new_pages bigint;  -- as the flag gave it. Null: the settings decide

-- A failed URL that is queued again has been counted as tried, and stays so. A refund could go to any other URL.
ALTER TABLE _frontier ADD is_counted boolean NOT NULL DEFAULT false;
