-- How a domain's terms are matched. These are a part of its tables.
ALTER TABLE _domain
    ADD COLUMN languages text[] NOT NULL DEFAULT '{}',  -- none means English
    ADD COLUMN exact text[] NOT NULL DEFAULT '{}',  -- the terms and synonyms that match only as they are written
    ADD COLUMN matching integer NOT NULL DEFAULT 1;  -- the version of the rules
