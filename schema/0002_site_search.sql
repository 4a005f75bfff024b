-- Site search. Its requests are rows of _url, and the results of each are its row of _listing.

-- What else a worker read in an answer: search boxes, or the next result page.
CREATE TABLE _site_finding (
    id bigint PRIMARY KEY,
    finding jsonb NOT NULL
);

-- How the search of each site for each domain stands. Every run works it out again from the stored answers.
CREATE TABLE _site_search (
    site text NOT NULL,  -- as search_hosts has it
    domain text NOT NULL,
    templates jsonb,  -- of the site's search boxes; null while they are sought
    address text,  -- of the one in use
    queries integer NOT NULL,
    result_pages integer NOT NULL,
    results integer NOT NULL,
    relevant integer NOT NULL,
    ending text,  -- null while it goes on
    PRIMARY KEY (site, domain)
);
