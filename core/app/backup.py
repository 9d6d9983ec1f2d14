"""Backing up and restoring. Neither opens the app, since that would migrate the database."""

import shutil
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from core.config import Settings, parse_settings, read_environment
from core.store import backup, local_postgres
from core.store.backup import archive as backup_file
from core.store.backup.restore import Restore
from core.store.database import Database
from core.store.library.originals import Originals
from core.store.migrate import migrate
from core.types import Progress, no_progress
from core.types.backup import BackupReport, Manifest
from core.wording import counted

# A refitted claim check's parameters are the only thing in the home that cannot be made again.
_FITTED = "check"
_MOST_NAMED = 20


def back_up(
    path: Path,
    environment: Mapping[str, str] | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> BackupReport:
    backup_file.require_free(path, overwrite)
    settings = _settings(environment)
    with closing(_database(settings, progress)) as db:
        if not backup.is_set_up(db):
            migrate(db)
        with backup_file.written(path, overwrite) as archive:
            manifest, lost = backup.write(db, Originals(db, settings), archive, progress)
            for file in sorted((settings.sourcebook_home / _FITTED).glob("*.json")):
                archive.writestr(f"{_FITTED}/{file.name}", file.read_bytes())
    report = _report(path, manifest)
    if lost:
        report.notices.append(
            f"Supabase Storage has lost or changed {counted(len(lost), 'original file')}, so only "
            f"the text is backed up: {', '.join(lost[:_MOST_NAMED])}."
        )
    return report


def restore(
    path: Path, environment: Mapping[str, str] | None = None, progress: Progress = no_progress
) -> BackupReport:
    settings = _settings(environment)
    progress("Checking the backup", 0, 1)
    with (
        backup_file.opened(path) as (archive, manifest),
        closing(_database(settings, progress)) as db,
    ):
        progress("Checking the backup", 1, 1)
        report = _report(path, manifest)
        report.migrated = Restore(db, Originals(db, settings), archive, manifest, progress).run()
        shutil.rmtree(settings.sourcebook_home / "indexes", ignore_errors=True)
        try:
            _restore_fitted(archive, settings.sourcebook_home / _FITTED)
        except OSError as error:
            report.notices.append(f"The refitted claim check was not restored: {error}.")
    report.notices.append("Restart any server or worker that was running on this database.")
    return report


def _settings(environment: Mapping[str, str] | None) -> Settings:
    return parse_settings(
        read_environment() if environment is None else environment, complete=False
    )


def _database(settings: Settings, progress: Progress) -> Database:
    url = settings.database_url and settings.database_url.get_secret_value()
    return Database(url or local_postgres.start(settings, progress), max_connections=1)


def _restore_fitted(archive: ZipFile, folder: Path) -> None:
    for member in map(Path, archive.namelist()):
        if member.parent == Path(_FITTED) and member.suffix == ".json":
            folder.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.read(member.as_posix()))


def _report(path: Path, manifest: Manifest) -> BackupReport:
    rows = {name: table.rows for name, table in manifest.tables.items()}
    return BackupReport(
        file=str(path),
        bytes=path.stat().st_size,
        created_at=manifest.created_at,
        users=rows.get("users", 0),
        documents=manifest.documents,
        originals=len(manifest.originals),
        threads=rows.get("threads", 0),
    )
