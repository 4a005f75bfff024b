-- name: outcomes
-- What became of these URLs, after any redirects. One that is still open has a reason if it was tried in vain.
SELECT seed.url, final.state IN ('fetched', 'listed'), final.state = 'open', final.reason
FROM _url seed
JOIN _url final ON final.id = coalesce(seed.final_id, seed.id)
WHERE seed.id = ANY (%s) AND (final.state <> 'open' OR final.reason IS NOT NULL);
