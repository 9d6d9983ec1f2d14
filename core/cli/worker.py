"""A process that runs jobs and serves no pages."""

import time
from contextlib import suppress

import click

from core.cli.base import Options, open_app, pass_options, shared_options
from core.cli.output import note
from core.cli.serve import become_a_service, exit_now


@click.command()
@shared_options
@pass_options
def worker(options: Options) -> None:
    """Run queued jobs, and take over those of a server or worker that has died.

    Give it the server's settings: the same DATABASE_URL, or on the same machine the same
    SOURCEBOOK_HOME. When stopped, it hands its jobs to the other workers.
    """
    become_a_service()
    with suppress(KeyboardInterrupt), open_app() as (app, _):
        app.load_local_models()
        app.start_worker()
        settings, models = app.settings(), app.chat.models()
        # A worker with other settings than the server's would idle, or quote, without saying why.
        local = f"the local one in {settings.sourcebook_home}"
        options.report(
            {"ready": True, "models": models, "web_search": settings.search_provider},
            "The worker is ready.\n"
            f"Database: {'the one in DATABASE_URL' if settings.database_url else local}\n"
            f"Language model: {', '.join(models) or 'none'}\n"
            f"Web search: {settings.search_provider}",
        )
        note("Press Ctrl-C to stop.")
        while True:
            # Short, since Python handles a signal that another thread received only on waking.
            time.sleep(0.2)
    exit_now()


COMMANDS = (worker,)
