"""PostgreSQL refuses to run as root. This finds it an identity and folders without touching the system's own."""

import grp
import os
import pwd
import stat
from pathlib import Path
from typing import Any

NOBODY = 65534
_SPARE_IDS = range(61183, 60705, -1)  # a range that neither distributions nor systemd hand out


def is_root() -> bool:
    return os.geteuid() == 0


def spare_id() -> int:
    """A user and group id of no account, so that no other process can read the server's files."""
    taken = {user.pw_uid for user in pwd.getpwall()} | {group.gr_gid for group in grp.getgrall()}
    return next(each for each in _SPARE_IDS if each not in taken)


def run_as(uid: int | None) -> dict[str, Any]:
    """Arguments for `subprocess` that drop root's rights."""
    return {} if uid is None else {"user": uid, "group": uid, "extra_groups": []}


def is_open_to_all(folder: Path) -> bool:
    folder = folder.resolve()
    return all(each.stat().st_mode & stat.S_IXOTH for each in [folder, *folder.parents])


def outside_folder() -> Path:
    """Where root keeps what the server's user could not reach in place."""
    return Path(os.environ.get("ONTOCRAWL_ROOT_DATA") or "/var/lib/ontocrawl").resolve()


def make_outside_folder() -> Path:
    folder = outside_folder()
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o711)
    return folder


def hand_over(folder: Path, uid: int) -> None:
    for path in [*folder.rglob("*"), folder]:
        os.chown(path, uid, uid, follow_symlinks=False)
