"""Each export's time and peak memory, for a tenth of a repository and for all of it; then a harvest over OAI-PMH.

Run it as: python -m benchmarks.exporting PROJECT
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from crawler import Project
from crawler.commands.report.export import oai_response
from crawler.commands.workspace import Workspace

FILES = ["x.jsonl", "x.csv", "x.parquet", "x.warc.gz", "x.graphml", "x.ttl", "x.xml", "x.zip"]

# Each export has a process of its own. Its ru_maxrss would start from this one's, which VmHWM does not.
_EXPORT = """
import json, re, sys, time
from crawler import Project
started = time.monotonic()
(row,) = Project(sys.argv[1]).export(sys.argv[2], min_score=json.loads(sys.argv[3]))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(json.dumps([row["format"], row["pages"], time.monotonic() - started, peak]))
"""
_TOP_TENTH = """
SELECT percentile_disc(0.9) WITHIN GROUP (ORDER BY best) AS least
FROM (SELECT max(rel_val) AS best FROM repository GROUP BY url) page
"""


def measure(project: Project) -> None:
    with project, tempfile.TemporaryDirectory() as folder:
        least = project.sql(_TOP_TENTH)[0]["least"]
        project.export(Path(folder) / "x.ttl", min_score=least)  # reads the ontologies, which is done only once
        print("format     pages  seconds  peak MiB  file MiB")
        for path in (Path(folder) / name for name in FILES):
            for min_score in (least, None):
                command = [sys.executable, "-c", _EXPORT, str(project.path), str(path), json.dumps(min_score)]
                form, pages, seconds, peak = json.loads(subprocess.check_output(command))
                print(f"{form:8}{pages:8,}{seconds:9.1f}{peak:10.0f}{path.stat().st_size / 2**20:10.1f}", flush=True)
            path.unlink()
        _harvest(project)


def _harvest(project: Project) -> None:
    argument, times, records = ("metadataPrefix", "oai_dc"), [], 0
    while argument[1]:
        started = time.monotonic()
        answer = oai_response(
            Workspace(project.path), [("verb", "ListRecords"), argument], "http://localhost/oai"
        ).decode()
        times.append(time.monotonic() - started)
        records += answer.count("<record>")
        token = re.search(r"<resumptionToken[^>]*>([^<]*)", answer)
        argument = ("resumptionToken", token[1] if token else "")
    first, median, last = (round(1000 * each) for each in (times[0], statistics.median(times), times[-1]))
    print(f"OAI-PMH: {records:,} records in {len(times):,} responses and {sum(times):.1f} s.")
    print(f"The first took {first:,} ms, the median {median:,} and the last {last:,}.")


if __name__ == "__main__":
    measure(Project(sys.argv[1]))
