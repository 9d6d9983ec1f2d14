"""Changes to a profile. What is new is stored before anything is removed."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace

from core.errors import BadInput
from core.store import profile
from core.store.database import Database
from core.store.library import documents
from core.store.library.collections import Collection
from core.store.profile import Item
from core.text.hashing import digest
from core.types import Added, Skipped, Unchanged
from core.types.profile import LoadReport, Pair, ProfileText
from core.wording import counted
from core.workflows.profile.contents import (
    PAIR,
    origin_of,
    pair_document,
    pair_in,
    pair_name,
    text_document,
    texts_in,
)
from core.workflows.profile.curated import curated
from core.workflows.profile.facts import Facts
from core.workflows.profile.reading import Contents
from core.workflows.profile.tools import Tools
from core.workflows.profile.wording import same_words

MOST_TEXTS = 200
MOST_PAIRS = 5000
_PROBLEMS_NAMED = 10


def question_key(question: str) -> str:
    return digest(same_words(question))


def settle(db: Database, tools: Tools, earlier: Set[int]) -> None:
    """Give each question on the owner's lists the answer of a new pair that answers it."""
    known, pairs = tools.profile, tools.profile.public_pairs
    fresh = {key: pair for key, pair in pairs.items() if key not in earlier}
    for asked in profile.questions(db, known.collection) if fresh else ():
        message = known.addressed(asked.question)
        pair = known.pair_asking(message)
        if pair is None and asked.answer is None:
            question, *others = tools.questions_in(message)
            match = None if others else curated(question, tools, fresh).match
            pair = match.pair if match else None
        if pair and pair.id in fresh:
            profile.set_answer(db, known.collection, asked.id, pair.answer)


def load(
    db: Database,
    into: Collection,
    files: Sequence[Contents | Skipped],
    origin: str,
    replaces: Sequence[str],
) -> LoadReport:
    """Store the files, and remove what came by the origins in `replaces` and is not among them.

    A file takes the place of all that its earlier version gave, unless none of it can be read.
    """
    report = LoadReport(skipped=[file for file in files if isinstance(file, Skipped)])
    read = [file for file in files if isinstance(file, Contents)]
    for file in read:
        if file.problems:
            more = len(file.problems) - _PROBLEMS_NAMED
            reason = " ".join(file.problems[:_PROBLEMS_NAMED]) + f" And {more} more." * (more > 0)
            report.skipped.append(Skipped(name=file.name, reason=f"Pairs left out: {reason}"))
    read = [file for file in read if file.text or file.pairs]
    if not read:
        return report
    pairs: dict[str, Pair] = {}
    for file in sorted(read, key=lambda file: "casual" in file.name.lower()):
        for pair in file.pairs:
            if (first := pairs.setdefault(pair_name(pair.question), pair)).answer != pair.answer:
                file.notices.append(f"“{pair.question}” keeps its answer from {first.source}.")
    texts = {file.name: file.text for file in read if file.text}
    again = {_without_copy_number(file.name) for file in read}
    unread = {skipped.name for skipped in report.skipped} - {file.name for file in read}
    stored = profile.items(db, into.id)
    gone = [
        item
        for item in stored
        if item.name not in texts.keys() | pairs.keys()
        and (origin_of(item) in replaces or _without_copy_number(_file_of(item)) in again)
        and (origin_of(item) != origin or _file_of(item) not in unread)
    ]
    changed = change(db, into, origin, texts, list(pairs.values()), gone)
    for file in read:
        names = {file.name, *(pair_name(pair.question) for pair in file.pairs)}
        written = (i for i in stored if origin_of(i) == "page" and _file_of(i) != file.name)
        edited = (i for i in stored if origin_of(i) == "page" != origin)
        if any(item.name in names & changed.keys() for item in (*written, *edited)):
            file.notices.append("It took the place of a version from the Profile page.")
        own = (item for item in gone if origin_of(item) != "sample")
        if withdrawn := sum(i.media_type == PAIR and _file_of(i) == file.name for i in own):
            file.notices.append(
                f"Withdrawn, as it no longer has them: {counted(withdrawn, 'pair')}."
            )
        if names & changed.keys() or any(_file_of(item) == file.name for item in gone):
            count = changed.get(file.name, len(file.pairs))
            report.added.append(Added(name=file.name, passages=count, notices=file.notices))
        else:
            report.unchanged.append(Unchanged(name=file.name))
    if len(cvs := Facts(texts_in(profile.items(db, into.id))).cvs) > 1:
        report.cvs = [cv.name for cv in cvs]
    report.pairs = len(pairs)
    report.removed = sorted({_file_of(item) for item in gone} - {file.name for file in read})
    return report


def _without_copy_number(name: str) -> str:
    """A browser saves a file a second time as "golden-qa (1).md"."""
    return re.sub(r" ?\(\d{1,2}\)(?=\.\w+$)", "", name)


def _file_of(item: Item) -> str:
    return pair_in(item).source if item.media_type == PAIR else item.name


def change(
    db: Database,
    into: Collection,
    origin: str,
    texts: dict[str, str],
    pairs: Sequence[Pair],
    gone: Sequence[Item] = (),
) -> dict[str, int]:
    """Returns the number of passages of each document that is new."""
    gone_ids = {item.id for item in gone}
    kept = {item.name: item for item in profile.items(db, into.id) if item.id not in gone_ids}
    all_texts = {text.name: text for text in texts_in(kept.values())}
    before = Facts(texts_in([*kept.values(), *gone])).name
    all_texts |= {name: ProfileText(id=0, name=name, text=text) for name, text in texts.items()}
    person = Facts([all_texts[name] for name in sorted(all_texts)]).name
    new = {name: text_document(name, text, origin) for name, text in texts.items()}
    if person != before:
        # A pair's question is embedded with "you" in place of the person's name.
        stale = (item for item in kept.values() if item.media_type == PAIR)
        new |= {i.name: pair_document(pair_in(i), person, origin_of(i)) for i in stale}
    new |= {pair_name(pair.question): pair_document(pair, person, origin) for pair in pairs}
    if len(all_texts) > MOST_TEXTS or len(kept.keys() | new.keys()) - len(all_texts) > MOST_PAIRS:
        raise BadInput(f"A profile holds {MOST_TEXTS} texts and {MOST_PAIRS:,} pairs at most.")
    fresh = [
        replace(document, displaces=kept[name].origin if name in kept else None)
        for name, document in new.items()
        if name not in kept or kept[name].sha256 != document.sha256
    ]
    if fresh:
        documents.save(db, into.id, fresh)
    if gone:
        documents.remove(db, into.id, list(gone_ids))
    if fresh or gone:
        profile.forget_replies(db, into)
    return {document.name: len(document.passages) for document in fresh}
