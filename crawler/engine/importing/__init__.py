"""An import: `run` chooses among the captures of archives, and hands them through `pool` to each `worker`."""
