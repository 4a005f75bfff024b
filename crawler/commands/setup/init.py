"""`init` and `demo`: write a new project, with or without the starter domains."""

from collections.abc import Callable, Sequence
from pathlib import Path

from crawler.commands.workspace import Workspace
from crawler.core.bundled import bundled
from crawler.core.errors import InputError
from crawler.core.results import Progress, Summary
from crawler.demo.web import PROXY, WEB
from crawler.inputs import project_id
from crawler.inputs.files import write_whole
from crawler.inputs.settings import FILE_NAME
from crawler.ontology.merge import base_of

STARTER_DOMAINS = ("cricket", "football", "hockey", "computer_science")


def init(workspace: Workspace, *, empty: bool = False) -> None:
    starters = () if empty else STARTER_DOMAINS
    sections = [domain_section(name) + f'seeds = ["seeds/{name}.txt"]\n' for name in starters]
    write_project(workspace.path, blank_settings() + "".join(sections), starters)


def is_vacant(folder: Path) -> bool:
    """Whether the folder exists and shows as empty. Hidden files, such as .git and .DS_Store, do not count."""
    try:
        return all(path.name.startswith(".") for path in folder.iterdir())
    except OSError:
        return False


def domain_section(name: str) -> str:
    return (
        f"\n[domains.{name}]\n"
        f'ontology = "ontologies/{name}.owl"\n'
        f'weights = "weight_tables/{name}.weights.csv"\n'
        f'syntable = "weight_tables/{name}.syntable.csv"\n'
    )


def blank_settings() -> str:
    return Path(__file__).with_name("starter.toml").read_text("utf-8")


def starter_files(folder: Path, name: str) -> dict[Path, bytes]:
    """Where each file of a starter domain goes in that project, and what it holds."""
    files = {
        folder / kind / source.name: source.read_bytes()
        for kind in ("ontologies", "weight_tables", "seeds")
        for source in sorted(bundled(kind).iterdir())
        if source.is_file() and source.name.startswith(f"{name}.")
    }
    return files | {base_of(path): data for path, data in files.items() if path.suffix == ".csv"}


def write_project(folder: Path, settings: str, starters: Sequence[str]) -> None:
    """Overwrites nothing. The settings go last, so an interrupted attempt can be repeated."""
    files = {path: data for name in starters for path, data in starter_files(folder, name).items()}
    if (folder / FILE_NAME).exists():
        raise InputError(f"{folder / FILE_NAME}: there is already a project here. Name another folder.")
    for path, data in files.items():
        if path.exists() and (not path.is_file() or path.read_bytes() != data):
            raise InputError(f"{path}: this would be overwritten. Move it, or name another folder.")
    if not project_id.read_ids(folder):
        project_id.add_id(folder, project_id.new_id(by_init=True))
    for path, data in (files | {folder / FILE_NAME: settings.encode()}).items():
        write_whole(path, data)


def demo_settings() -> str:
    return (
        "# The demo's project. Its proxy stands for the bundled web, so no request leaves this machine.\n\n"
        f"[crawl]\nseeds = {WEB['seeds']}\ntolerance = 2\nworkers = 2\n\n"
        f'[fetch]\ndelay = 0.1\nproxy = "{PROXY}"\n\n'
        '[database]\nurl = "embedded"\n' + "".join(map(domain_section, STARTER_DOMAINS))
    )


def demo(workspace: Workspace, *, on_progress: Callable[[Progress], None] | None = None) -> Summary:
    write_project(workspace.path, demo_settings(), STARTER_DOMAINS)
    from crawler.commands.crawl.crawl import crawl  # `init` needs no engine

    return crawl(workspace, on_progress=on_progress)
