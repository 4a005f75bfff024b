"""Reads a file in a child process: bytes on its standard input, JSON on its standard output.

A few kilobytes can unpack to gigabytes inside a library, where nothing but a cap on the process can stop them.
"""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from crawler.web.fetch.content_coding import BodyError


def ask_child(module: str, kind: str, body: bytes, memory: int, seconds: int, *limits: int) -> dict[str, Any]:
    """Runs a module that calls `serve`. `kind` names the file in reasons, such as "PDF". Raises BodyError."""
    child = subprocess.run(
        [sys.executable, "-P", "-m", module, *map(str, (memory, seconds, *limits))],
        input=body,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # or Ctrl-C would kill it, and the file would take the blame
        check=False,
    )
    if child.returncode == -signal.SIGXCPU:
        raise BodyError(f"{kind} takes more than {seconds} s to read")
    if child.returncode < 0 or b"MemoryError" in child.stderr:  # native code aborts when memory runs out
        raise BodyError(f"{kind} is broken or needs more than {memory >> 20:,} MiB of memory")
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BodyError(f"{kind} could not be read: {''.join(filter(str.isprintable, cause[:200]))}")
    answer: dict[str, Any] = json.loads(child.stdout)
    if "refusal" in answer:
        raise BodyError(answer["refusal"])
    return answer


def serve(read: Callable[..., dict[str, Any]]) -> None:
    """The child's side. `read` takes the body and the further limits, and may raise BodyError."""
    memory, seconds, *limits = map(int, sys.argv[1:])
    for kind, cap in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_CORE, 0)):
        with contextlib.suppress(ValueError, OSError):  # a lower cap is in force, or the system has none
            resource.setrlimit(kind, (cap, resource.getrlimit(kind)[1]))
    try:
        answer = read(sys.stdin.buffer.read(), *limits)
    except BodyError as refusal:
        answer = {"refusal": str(refusal)}
    sys.stdout.write(json.dumps(answer))
