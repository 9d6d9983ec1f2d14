"""Commands that keep a collection up to date: with a folder, and with its embedding model."""

import click

from core.cli.base import FAILED, Number, Options, open_app, pass_options, shared_options
from core.cli.library import tell
from core.cli.output import note, progress_bars
from core.wording import counted


@click.command()
@click.argument("folder")
@click.option("--watch", is_flag=True, help="Keep following the folder until Ctrl-C.")
@click.option(
    "--interval",
    type=Number(0.1, 86_400, whole=False),
    default=5,
    show_default=True,
    metavar="SECONDS",
    help="The pause between looks, with --watch.",
)
@click.option("--prune", is_flag=True, help="Also follow the deletion of whole subfolders.")
@click.option("--password", help="For encrypted files.")
@shared_options
@pass_options
def sync(
    options: Options, folder: str, watch: bool, interval: float, prune: bool, password: str | None
) -> int:
    """Follow a folder's additions, changes and deletions."""
    collection, troubles = options.collection_or_default, None
    with open_app() as (app, owner), progress_bars() as progress:
        for report in app.library.sync(
            owner,
            folder,
            collection,
            password=password,
            prune=prune,
            every=interval if watch else None,
            progress=progress,
        ):
            if not (report.added or report.removed) and troubles == (report.skipped, report.kept):
                continue
            for kept in report.kept:
                note(f"Kept {kept.name}: {kept.reason}")
            options.report(report.model_dump(mode="json"), tell(report, report.removed))
            if troubles is None and (advice := app.indexing.advice(owner, collection)):
                note(f"Note: {advice}")
            troubles = report.skipped, report.kept
    return FAILED if report.skipped or report.embedding_error else 0


@click.command()
@click.option("--model", metavar="NAME", help="Change to this embedding model first.")
@click.option("--list", "list_models", is_flag=True, help="List the models on offer, and stop.")
@shared_options
@pass_options
def embed(options: Options, model: str | None, list_models: bool) -> None:
    """Embed the passages that lack vectors, or change the embedding model."""
    collection = options.collection_or_default
    with open_app() as (app, owner), progress_bars() as progress:
        if list_models:
            offered = app.indexing.models()
            options.report(
                [{"name": choice.name, "label": choice.label} for choice in offered],
                "\n".join(f"{choice.name}  {choice.label}" for choice in offered),
            )
            return
        if model is not None:
            app.indexing.change_model(owner, collection, model)
        app.indexing.finish(owner, collection, progress)
        [info] = [each for each in app.library.collections(owner) if each.name == collection]
        advice = app.indexing.advice(owner, collection)
    options.report(
        info.model_dump(mode="json") | {"advice": advice},
        f"{info.embedded:,} of {counted(info.passages, 'passage')} embedded "
        f"with {info.embedding_model}.",
    )
    if advice:
        note(f"Note: {advice}")


COMMANDS = (sync, embed)
