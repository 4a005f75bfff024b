"""Imports the web archives that the curator uploads."""

import shutil

from fastapi import APIRouter
from starlette.responses import Response

from crawler.core import cancelling
from crawler.core.errors import InputError
from crawler.workbench.jobs import Done, FieldError, report
from crawler.workbench.request_context import MOST_FILES, Context
from crawler.workbench.security import IMPORT_PATH, MAX_ARCHIVES_MIB

router = APIRouter(prefix=IMPORT_PATH)


@router.get("")
def choose_archives(context: Context) -> Response:
    return context.render(
        "import.html", name=context.domain, last=context.app.last_import, most_mib=MAX_ARCHIVES_MIB, most=MOST_FILES
    )


@router.post("")
def import_uploads(context: Context) -> Response:
    files, only_relevant = list(map(context.app.save, context.files("archives"))), bool(context.value("only-relevant"))

    def work() -> Done:
        from crawler.commands.crawl.import_archives import import_archives  # slow to load

        try:
            if not files:
                raise FieldError({"archives": "Choose one or more WARC or WACZ files."})
            context.refuse_during_a_crawl()
            with context.app.crawls.paused():
                summary = import_archives(
                    context.workspace, *files, only_relevant=only_relevant, on_progress=lambda now: report(now.in_words)
                )
        except InputError as error:
            is_about_a_file = str(error).startswith(tuple(map(str, files)))
            raise FieldError({"archives": str(error)}) if is_about_a_file else error from None
        finally:
            for file in files:
                shutil.rmtree(file.parent)
        context.app.last_import = summary
        if summary.ending == "interrupted":
            cancelling.check()
        return Done(summary.in_words)

    return context.act("Importing", context.link(IMPORT_PATH), work)
