-- The roles that `db share` has let in. Roles belong to a server, so this outlasts a reset and is no part of a backup.
CREATE TABLE _reader (
    name text PRIMARY KEY,
    password text  -- kept so that the URL can be printed again. Null: the role is not ours, and only its rights are
);
