"""The embedded server's files: where they are, and how they are first made."""

import locale
import os
import secrets
import shutil
import subprocess
from pathlib import Path

from crawler.core.errors import DatabaseError
from crawler.store.embedded import account
from crawler.store.embedded.binaries import Binaries

USER = "ontocrawl"


class Cluster:
    """`home` holds the data folder. It is in the project, unless root's server user could not reach it there."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._inside = state / "postgres"
        self._pointer = state / "postgres.path"

    @property
    def home(self) -> Path:
        is_outside = self._pointer.exists() and not self._inside.exists()
        return Path(self._pointer.read_text()) if is_outside else self._inside

    @property
    def data(self) -> Path:
        return self.home / "data"

    @property
    def password(self) -> str:
        return (self._state / "password").read_text()

    def major(self) -> int | None:
        """The PostgreSQL version that wrote the data; None before there is any."""
        if self.home != self._inside and not self.data.exists():
            raise DatabaseError(
                f"This project's data folder {self.data} is missing. Put it back, or delete {self._pointer} "
                "to start an empty repository."
            )
        return int((self.data / "PG_VERSION").read_text()) if self.data.exists() else None

    def prepare(self, binaries: Binaries) -> int | None:
        """Make the data ready to serve, and return the user id to serve it as if that is not our own."""
        if not self.data.exists():
            self._create(binaries)
        if not account.is_root():
            return None
        if (project_owner := self._state.stat().st_uid) != 0:
            return project_owner
        self._settle_place()
        if self.data.stat().st_uid in (0, account.NOBODY):  # also after root has copied or unpacked a project
            account.hand_over(self.home, account.spare_id())
        return self.data.stat().st_uid

    def _create(self, binaries: Binaries) -> None:
        is_inside = not account.is_root() or account.is_open_to_all(self._state)
        home = self._inside if is_inside else self._new_outside_home()
        shutil.rmtree(home, ignore_errors=True)  # what an interrupted attempt left
        home.mkdir(mode=0o700)
        password = secrets.token_hex(16)
        with os.fdopen(os.open(self._state / "password", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(password)
        (home / "password").write_text(password)
        # initdb, unlike the server, insists on a user that has a name.
        uid = account.NOBODY if account.is_root() else None
        if uid is not None:
            account.hand_over(home, uid)
        options = [f"--username={USER}", "--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8"]
        try:
            result = subprocess.run(
                [binaries.folder / "initdb", "--pgdata=new", f"--locale={_unicode_locale()}", *options],
                cwd=home,
                env={"PATH": os.defpath},
                capture_output=True,
                text=True,
                **account.run_as(uid),
            )
            if result.returncode:
                raise DatabaseError(f"Could not create the embedded database in {home}: {result.stderr.strip()}")
        except BaseException:
            shutil.rmtree(home, ignore_errors=True)
            raise
        (home / "password").unlink()
        (home / "new").rename(home / "data")
        if not is_inside:
            self._point_to(home)

    def _settle_place(self) -> None:
        """Follow a project that root has moved or copied since its server last ran."""
        if self.home == self._inside:
            if not account.is_open_to_all(self._state):
                self._copy_outside()
                self._inside.rename(self._state / "moved")
                shutil.rmtree(self._state / "moved")
            return
        original = Path((self.home / "project").read_text())
        if original == self._state:
            return
        if Cluster(original).home != self.home:
            self._point_to(self.home)
        elif (self.data / "postmaster.pid").exists():
            raise DatabaseError(f"This project is a copy of {original.parent}. Run 'ontocrawl db stop' there first.")
        else:
            self._copy_outside()

    def _copy_outside(self) -> None:
        self._point_to(shutil.copytree(self.home, self._new_outside_home()))

    def _new_outside_home(self) -> Path:
        folder = account.make_outside_folder()
        if not account.is_open_to_all(folder):
            raise DatabaseError(f"PostgreSQL cannot run as root or reach {folder}. Set ONTOCRAWL_ROOT_DATA elsewhere.")
        return folder / f"project-{secrets.token_hex(8)}"

    def _point_to(self, home: Path) -> None:
        (home / "project").write_text(str(self._state))
        draft = self._pointer.with_suffix(".new")
        draft.write_text(str(home))
        draft.replace(self._pointer)

    def destroy(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        self._pointer.unlink(missing_ok=True)


def _unicode_locale() -> str:
    """A locale in which lower() and ILIKE know more than ASCII."""
    current = locale.setlocale(locale.LC_COLLATE)
    for name in ("C.UTF-8", "en_US.UTF-8"):
        try:
            locale.setlocale(locale.LC_COLLATE, name)
        except locale.Error:
            continue
        locale.setlocale(locale.LC_COLLATE, current)
        return name
    return "C"
