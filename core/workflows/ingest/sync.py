"""Keeps a collection in step with a folder. A document goes only when its file has surely gone."""

import os
from pathlib import Path

from core.documents import archive
from core.documents.inputs import (
    Input,
    files_at,
    files_that_could_hold,
    printable,
    short_name,
)
from core.store.library import documents
from core.store.library.documents import Stored
from core.types import Progress, Skipped, SyncReport, Unchanged
from core.workflows.ingest.intake import Intake

_Stamp = tuple[int, int, int]


class FolderSync:
    """With `prune`, a subfolder that is missing or empty counts as deleted."""

    def __init__(self, intake: Intake, folder: str, prune: bool = False) -> None:
        self._intake, self._prune = intake, prune
        self._given = folder
        self._folder = Path(os.path.realpath(os.path.expanduser(folder)))  # noqa: PTH111
        self._prefix = printable(os.path.join(self._folder, ""))  # noqa: PTH118
        self._stamps: dict[str, _Stamp | None] = {}

    def run(self, progress: Progress) -> SyncReport:
        """One pass. A later one reads only the files whose size or times have changed."""
        # An unmounted drive looks like a missing or empty folder.
        if fault := _fault_of(self._folder) if self._given else "missing":
            self._stamps = {}
            reason = f"The folder is {fault}, so nothing was changed."
            return SyncReport(skipped=[Skipped(name=short_name(self._given), reason=reason)])
        found = list(files_at(str(self._folder)))
        files = {item.origin: item for item in found if isinstance(item, Input)}
        stamps = {origin: _stamp(origin) for origin in files}
        changed = [o for o in files if stamps[o] is None or stamps[o] != self._stamps.get(o)]
        before = self._stored()
        report = SyncReport(skipped=[item for item in found if isinstance(item, Skipped)])
        if not files:
            return report
        if changed:
            outcome = self._intake.add([files[origin] for origin in changed], False, progress)
            report.added, report.unchanged = outcome.added, outcome.unchanged
            report.skipped += outcome.skipped
            # What a changed archive no longer lists went when it was read.
            left = {document.origin for document in self._stored()}
            report.removed = [
                each.name
                for each in before
                if each.origin not in left and _archive_of(each.origin, files)
            ]
        gone = self._deleted(before, files, report)
        # The folder may have gone away while it was being read.
        if gone and not _fault_of(self._folder):
            documents.remove(self._intake.db, self._intake.collection.id, [d.id for d in gone])
            report.removed += [document.name for document in gone]
        report.unchanged += [Unchanged(name=files[o].name) for o in files.keys() - set(changed)]
        self._stamps = stamps
        return report

    def _stored(self) -> list[Stored]:
        return documents.files_under(self._intake.db, self._intake.collection.id, self._prefix)

    def _deleted(
        self, before: list[Stored], files: dict[str, Input], report: SyncReport
    ) -> list[Stored]:
        absent = [d for d in before if d.origin not in files and not _archive_of(d.origin, files)]
        if not absent:
            return []
        known = {document.origin for document in before}
        arrived = {document.sha256 for document in self._stored() if document.origin not in known}
        faults: dict[Path, str | None] = {}
        gone = []
        for document in absent:
            paths = [Path(origin) for origin in files_that_could_hold(document.origin)]
            if any(map(os.path.lexists, paths)):
                continue  # Hidden or not an ordinary file, and added by name.
            folder = paths[0].parent
            if folder not in faults:
                faults[folder] = _fault_of(folder)
            fault = faults[folder]
            # A file whose content has turned up elsewhere was moved, and is not lost.
            if not fault or (fault != "unreadable" and (self._prune or document.sha256 in arrived)):
                gone.append(document)
            else:
                way_out = "" if fault == "unreadable" else " If that is meant, sync with --prune."
                reason = f"Its folder is {fault}.{way_out}"
                report.kept.append(Skipped(name=document.name, reason=reason))
        return gone


def _fault_of(folder: Path) -> str | None:
    try:
        # A folder can allow listing and still refuse to open what it lists.
        visible = [path.lstat() for path in folder.iterdir() if not archive.is_clutter(path.name)]
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    except OSError:
        return "unreadable"
    return None if visible else "empty"


def _stamp(origin: str) -> _Stamp | None:
    try:
        facts = Path(origin).stat()
    except OSError:
        return None
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


def _archive_of(origin: str, files: dict[str, Input]) -> str | None:
    return next((file for file in files_that_could_hold(origin)[:-1] if file in files), None)
