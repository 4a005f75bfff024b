-- For the count of pages that arrived empty, which every crawl's summary and `status` show.
CREATE INDEX ON _url (state) WHERE starts_with(reason, 'needs rendering');
