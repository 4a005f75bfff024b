"""Small projects for tests, and the command line as a real process."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import tomli_w

from crawler import Project
from crawler.store.server.embedded.server import EmbeddedServer

ROOT = Path(__file__).parents[2]
SAMPLES = Path(__file__).with_name("samples")
COMMAND = [sys.executable, "-m", "crawler"]

# A page is relevant to a domain if it holds that domain's one word.
WORDS = {"cricket": "wicket", "hockey": "puck"}


def ontocrawl(*arguments, status=0, **options):
    options.setdefault("input", "")
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def workers_of(process):
    def is_worker(child):
        try:
            return "crawler.engine.worker.main" in child.cmdline()
        except psutil.Error:
            return False

    return list(filter(is_worker, psutil.Process(process.pid).children()))


class ProjectFixture:
    """A project with the domains in WORDS, no delay and one worker, which crawls through a test's proxy."""

    def __init__(self, path, database, proxy):
        self.path, self.api = path, Project(path)
        self._processes = []
        path.mkdir()
        for name, word in WORDS.items():
            (path / f"{name}.csv").write_text(f"term,weight\n{word},1\n")
        self.settings = {
            "crawl": {"workers": 1},
            "fetch": {"delay": 0, "per_host": 4, "proxy": proxy},
            "database": database,
            "domains": {name: {"weights": f"{name}.csv", "scoring": "classic", "limit": 0.5} for name in WORDS},
        }
        self.set()

    def set(self, **keys):
        """Keys of [crawl], or other sections by name."""
        for section in keys.keys() & {"fetch", "database", "render", "refresh", "oai"}:
            self.settings.setdefault(section, {}).update(keys.pop(section))
        self.settings["crawl"].update(keys)
        (self.path / "ontocrawl.toml").write_text(tomli_w.dumps(self.settings))
        return self

    def crawl(self, *seeds, **settings):
        return self.set(**settings, **({"seeds": list(seeds)} if seeds else {})).api.crawl()

    def run(self, *arguments, **options):
        return ontocrawl(*arguments, cwd=self.path, **options)

    def start(self, *arguments, env=None):
        """A command in the background, in a process group of its own as a shell would start it."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self._processes.append(
            subprocess.Popen([*COMMAND, *arguments], cwd=self.path, text=True, process_group=0, env=env, **pipes)
        )
        return self._processes[-1]

    def rows(self, query, *parameters):
        return [tuple(row.values()) for row in self.api.sql(query, parameters or None)]

    def column(self, query, *parameters):
        return [row[0] for row in self.rows(query, *parameters)]

    def repository(self):
        return set(self.column("SELECT url FROM repository"))

    def urls(self):
        """By URL: its state, and its reason if it has one."""
        return dict(self.rows("SELECT url, concat_ws(': ', state, reason) FROM urls"))

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
            process.stdout.close()
            process.stderr.close()
        if (server := EmbeddedServer(self.path)).exists:
            server.destroy()
