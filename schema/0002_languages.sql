-- The languages by whose rules a domain's terms are matched. None means English.
ALTER TABLE _domain ADD COLUMN languages text[] NOT NULL DEFAULT '{}';
