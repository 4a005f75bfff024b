"""The tour that `demo` gives of its repository."""

import shlex

from crawler.api.project import Project
from crawler.cli import views
from crawler.cli.output import Format, note, print_rows, say
from crawler.core.results import Summary

_QUERIES = {
    "Irrelevant pages, whose links are followed up to level 2": "SELECT url, level FROM irre_table ORDER BY level",
    "A relevant page beyond that tunnel": "SELECT * FROM rpag_edges WHERE hops > 1",
    "Cricket pages under .in": "SELECT url, title FROM repository WHERE meta_domain = 'cricket/in' ORDER BY url",
}


def run_demo(project: Project, *, is_kept: bool) -> Summary:
    note("Crawling a small bundled web on loopback, with two workers and an embedded PostgreSQL.")
    with views.live_progress() as show:
        summary = project.demo(on_progress=show)
    views.show_summary(summary)
    if summary.ending != "complete":
        return summary
    with project:
        say("\nThe Relevant Page Trees (ontocrawl tree):\n")
        views.show_trees(project.tree())
        for heading, query in _QUERIES.items():
            say(f'\n{heading}:\n$ ontocrawl sql "{query}"')
            print_rows(project.sql(query), Format.TABLE)
    say()
    if is_kept:
        say(f"Explore it:          cd {shlex.quote(str(project.path))} && ontocrawl graph --out graph.png")
        say("Then follow docs/tutorial.md.")
    else:
        say("Keep and explore it: ontocrawl demo my-demo")
    say("Crawl the real web:  ontocrawl init my-crawl && ontocrawl crawl --project my-crawl --max-pages 200")
    return summary
