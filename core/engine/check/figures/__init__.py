"""What code can decide about a sentence's figures, before any model reads it.

`mentions` reads the claim's figures, and `entries` those of the sources. `binding` holds a figure
to its cell; `arithmetic`, `search` and `written_sums` verify one that is worked out; `comparisons`
verifies what is said with no figure. `sentence` applies them all, and the verdict is given here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from core.engine.check.figures.comparisons import COMPARING, rests_on_cells
from core.engine.check.figures.entries import Entries, Entry
from core.engine.check.figures.sentence import SentenceCheck, check_sentence
from core.engine.check.figures.vocabulary import (
    LIGHT,
    MOVEMENT,
    REPORTING,
    Words,
    blanked,
    order,
    periods_in,
    words_of,
)
from core.engine.check.judgement import Judgement, Span
from core.engine.check.sources import Sentence, Source
from core.engine.check.statements import Statement
from core.engine.check.wording import has_negation, is_negation, stems
from core.text.periods import year_end

_RIGHT, _UNSCALED, _DOUBTFUL, _WRONG = 0.97, 0.62, 0.2, 0.02
_LONGEST = 1200
_OWNER = re.compile(
    r"(?<![\w&.-])(?:[A-Z][\w&.-]*+ ?){1,8}+(?=['’]s\b)|^(?:[A-Z][\w&.-]* ){2,}|\bThe [A-Z]\w+"
)
# Such a sentence speaks of a period that it does not name.
_MOVES_ON = re.compile(r"\b(?:later|then|following (?:year|quarter)|next|subsequent\w*)\b")
_CLAUSE = re.compile(
    r"[,;][^,;]*|\b(?:because|due to|driven by|thanks to|owing to)\b[^,;]*"
    r"|\b(?:and|which|(?:in|from|for|at) (?:the|its))\b[^,;#@]*$"
)
_CLAUSE_BREAK = re.compile(r";|,? \b(?:and|while|whereas|but|unlike|than|not)\b")
_ONLY_A_FIGURE = re.compile(r"[\W\d]*\w?")


class FigureCheck(NamedTuple):
    """`judgement` is on the figures. It is final unless there are `facts`.

    `facts` says in plain sentences what code verified. The model reads it as one more source, and
    judges whether the sentence says anything else that the sources do not.
    """

    judgement: Judgement
    facts: str = ""


def check_figures(
    statement: Statement, sources: Sequence[Source], sums: Sequence[str] = ()
) -> FigureCheck | None:
    """None where code has nothing to say. `sums` are as in `Case`."""
    text = statement.readings[0]
    has_table = any(sentence.row for source in sources for sentence in source.sentences)
    if len(text) > _LONGEST or not (has_table or re.search(r"\d", text)):
        return None
    entries = Entries(sources)
    found = check_sentence(text, statement.topic, entries, sums)
    # The "no" of "had no debt" is settled by a cell that is nil.
    is_nil = not found.figures and any(
        each.state == "right" and each.entries and not any(e.figure.value for e in each.entries)
        for each in found.outcomes
    )
    is_denied = has_negation(text) and not is_nil
    if has_table and not is_denied and (mixed := _mixed_rows(text, sources)):
        judgement = Judgement("unsupported", spans=[mixed.row], cells=[mixed.cell])
        return _failed(judgement, mixed.note, is_certain=mixed.is_certain)
    for state in ("wrong", "doubtful"):
        for outcome in (each for each in found.outcomes if each.state == state):
            if is_denied:
                return None
            judgement = _pointing(found._replace(outcomes=[outcome]), entries)
            is_certain = (
                state == "wrong"
                and not _MOVES_ON.search(text)
                and not any(each.is_dash for each in outcome.entries)
            )
            return _failed(judgement, outcome.note, is_certain=is_certain)
    known = [
        each
        for each in found.outcomes
        if each.state == "right" or (each.state == "loose" and not each.entries[0].mention)
    ]
    used = [entry for each in known for entry in each.entries]
    if not (known or found.figures or is_denied) and rests_on_cells(found.mask, entries):
        # The model cannot compare numbers, so its yes would be a guess.
        note = "The comparison could not be confirmed from the table."
        return _failed(Judgement("unsupported"), note, is_certain=False)
    # A figure that is simply in the prose is the model's to weigh, with the rest of its sentence.
    if not any(each.working or any(not e.mention for e in each.entries) for each in known):
        return None
    judgement = _pointing(found._replace(outcomes=known), entries)
    if doubt := next(_year_doubts(text, found, entries), ""):
        return _failed(judgement, f"{judgement.note} {doubt}", is_certain=False)
    added = _added(found.mask, used, found.explained | (COMPARING if found.compares else LIGHT))
    rest = _unexplained(found, used, entries).union(*added.values())
    for (start, end), words in added.items():
        absent = [w for w in words & set(stems(text)) if not any(s.counts[w] for s in sources)]
        if len(absent) > 1 and len(absent) * 2 > len(words):
            note = f"{judgement.note} It does not say “{text[start:end].strip(' ,;.')}”."
            return _failed(judgement, note, is_certain=False)
    if all(each.state == "right" for each in found.outcomes) and not rest and not is_denied:
        return FigureCheck(judgement)
    return FigureCheck(judgement, _facts(text, found, rest, list(added)))


def _failed(found: Judgement, note: str, *, is_certain: bool) -> FigureCheck:
    found = replace(found, note=note, checked_by="figures", uncertain=not is_certain)
    if is_certain:
        return FigureCheck(replace(found, verdict="contradicted", score=_WRONG, refuted=True))
    return FigureCheck(replace(found, verdict="unsupported", score=_DOUBTFUL))


def _year_doubts(text: str, found: SentenceCheck, entries: Entries) -> Iterator[str]:
    """A year that ends in January 2023 is one company's fiscal 2022, and another's 2023."""
    claims = [(m.periods, o, m.is_since) for m, o in found.figures if not m.is_earlier]
    for periods, outcome, is_since in claims or [(periods_in(text), found.outcomes[0], False)]:
        cells = {e.period: e for e in outcome.entries if e.period and not e.mention}
        if not (periods and cells):
            continue
        said, given = max(periods, key=order), (min if is_since else max)(cells, key=order)
        # A row of a diary has a date too, which ends no year.
        if (
            not said.year
            or said.month
            or said.split
            or (cells[given].line.period and not said.fiscal)
        ):
            continue
        year, month = year_end(said, given)
        if given.year and given.month and month < 3:
            lags = entries.fiscal_lags(cells[given], year)
            if len(lags) != 1:
                yield f"That may be fiscal {year - 1} or {year}; the source does not say here."
            elif (named := year - lags.pop()) != said.year:
                yield f"The source calls that fiscal {named}."


def _pointing(found: SentenceCheck, entries: Entries) -> Judgement:
    used = [entry for each in found.outcomes for entry in each.entries]
    worked = [each for each in found.outcomes if each.working]
    working = "; ".join(dict.fromkeys(each.working for each in worked))
    places = list(dict.fromkeys(f"{entry.in_full} {entry.place}" for entry in used))
    note = (
        "Worked out from the source's figures."
        if worked
        else f"The source gives {'; '.join(places[:3])}."
    )
    is_unscaled = any(entry.is_unscaled for entry in used) and found.states_scale
    return Judgement(
        "supported",
        _UNSCALED if is_unscaled else _RIGHT,
        note=note + " It does not state the table's scale here." * is_unscaled,
        spans=sorted({entries.row(entry) for entry in used}),
        cells=sorted({entries.cell(entry) for entry in used if not entry.mention}),
        uncertain=is_unscaled,
        checked_by="figures",
        working=working or None,
        operands=list(dict.fromkeys(entries.cell(e) for each in worked for e in each.entries)),
    )


def _unexplained(found: SentenceCheck, used: Sequence[Entry], entries: Entries) -> Words:
    """The sentence's words that neither name what was verified nor merely report it."""
    explained = REPORTING | LIGHT | found.explained | words_of("loss gain income cost negative")
    explained |= words_of("decrease increase") if found.has_checked_moves else frozenset()
    explained |= COMPARING if found.compares else frozenset()
    rest = words_of(MOVEMENT.sub(" ", found.mask) if found.has_checked_moves else found.mask)
    rest = rest.difference(explained, *(entry.words for entry in used))
    # A passage may name its company only once, far from the table.
    owners = words_of(" ".join(match[0] for match in _OWNER.finditer(found.mask)))
    own = {entries.sources[entries.origin[entry.line]] for entry in used}
    prose = (each.stems for source in own for each in source.sentences if not each.row)
    return rest - frozenset[str]().union(*(stems & rest & owners for stems in prose))


def _added(mask: str, used: Sequence[Entry], explained: Words) -> dict[tuple[int, int], Words]:
    """The clauses behind a figure that say something more, with their own words."""
    named = explained.union(
        REPORTING, LIGHT, *(e.line.label | e.line.section | e.column for e in used)
    )
    clauses = _CLAUSE.finditer(mask, mask.find("#")) if "#" in mask else ()
    found = {
        c.span(): words_of(MOVEMENT.sub(" ", c[0])) - named
        for c in clauses
        if not re.search("[#@]", c[0])
    }
    return {span: words for span, words in found.items() if words}


def _facts(text: str, found: SentenceCheck, rest: Words, clauses: list[tuple[int, int]]) -> str:
    """Each cell in a sentence of its own, and the claim itself as far as it was verified."""
    facts = []
    for mention, outcome in found.figures:
        if outcome.state != "unknown" and not outcome.working and len(outcome.entries) == 1:
            entry = outcome.entries[0]
            if row := entry.line.sentence.row:
                name = " ".join(filter(None, (row.row.section.rstrip(":"), entry.line.name)))
                facts.append(f"{name} ({entry.heading}) was {mention.written}.")
    if all(each.state != "loose" for each in found.outcomes):
        unknown = [(m.start, m.end) for m, outcome in found.figures if outcome.state == "unknown"]
        idle = [
            word.span()
            for word in re.finditer(r"[^\W\d][\w'’&.-]*\w", found.mask)
            if words_of(word[0]) & rest or is_negation(word[0].lower())
        ]
        verified = " ".join(blanked(text, [*unknown, *idle, *clauses]).split())
        facts.append(verified.rstrip(" ,.") + ".")
    return "\n".join(facts) or "."


def with_words(figures: Judgement, words: Judgement, count: int) -> Judgement:
    """Joins the verdict on the figures with the model's on the whole. `count` sources are real."""
    if words.verdict == "supported":
        # Other rows of figures are no evidence of it.
        others = [
            s
            for s in words.spans
            if s[0] < count and not any(s[0] == c[0] and s[1] <= c[1] < s[2] for c in words.cells)
        ]
        return replace(
            figures,
            score=min(words.score or 0, figures.score or 0),
            spans=sorted({*figures.spans, *others}),
            uncertain=words.uncertain or figures.uncertain,
            checked_by=words.checked_by,
        )
    verdict = "unsupported" if words.verdict == "contradicted" else words.verdict
    return replace(
        figures,
        verdict=verdict,
        score=words.score,
        note=f"{figures.note} The rest was not confirmed. {words.note or ''}".strip(),
        uncertain=words.uncertain or words.verdict == "contradicted",
        checked_by=words.checked_by,
    )


class _MixedRows(NamedTuple):
    """`is_certain` if one row is named, and the sentence says nothing but its cells."""

    note: str
    row: Span
    cell: Span
    is_certain: bool


class _Named(NamedTuple):
    source: int
    sentence: Sentence
    column: int
    words: Words


def _mixed_rows(text: str, sources: Sequence[Source]) -> _MixedRows | None:
    """Finds a clause that joins the words of one row of a table with those of another."""
    for clause in _CLAUSE_BREAK.split(text):
        said, wanted = words_of(clause), set(stems(clause))
        tables: dict[object, list[_Named]] = {}
        for key, named in _named_cells(said, wanted, sources):
            tables.setdefault(key, []).append(named)
        for cells in tables.values():
            if found := _across_rows(said, cells, sources):
                return found
    return None


def _named_cells(
    said: Words, wanted: set[str], sources: Sequence[Source]
) -> Iterator[tuple[object, _Named]]:
    for index, source in enumerate(sources):
        for sentence in source.sentences:
            if (row := sentence.row) and not wanted.isdisjoint(sentence.stems):
                for column, cell in enumerate(row.row.cells):
                    words = frozenset() if _ONLY_A_FIGURE.fullmatch(cell) else words_of(cell)
                    if words <= said and any(map(str.isalpha, words - REPORTING - LIGHT)):
                        key = source.title.text, row.table.number, row.table.columns
                        yield key, _Named(index, sentence, column, words)


def _across_rows(said: Words, cells: list[_Named], sources: Sequence[Source]) -> _MixedRows | None:
    values = {each.words for each in cells}
    cells = [each for each in cells if not any(each.words < other for other in values)]
    by_column = {each.column: each.words for each in cells}
    # With two values of one column, the clause is about two rows.
    if len(by_column) < 2 or any(by_column[each.column] != each.words for each in cells):
        return None
    together = frozenset[str]().union(*by_column.values())
    sentences = (sentence for source in sources for sentence in source.sentences)
    if any(
        not together.isdisjoint(s.stems) and together <= words_of(s.in_context) for s in sentences
    ):
        return None
    keyed = [each for each in cells if each.column == min(by_column)]
    index, sentence, key, _ = keyed[0]
    assert sentence.row
    table, row = sentence.row.table, sentence.row.row
    for column, start, end in table.spans(row):
        if not by_column.get(column, frozenset()) <= words_of(sentence.text):
            other = next(each.sentence.row for each in cells if each.column == column)
            heading = "".join(table.columns[column : column + 1])
            note = f"For “{row.cells[key]}” the source gives “{row.cells[column]}”"
            note += f", not “{other.row.cells[column]}”." if other else "."
            known = together | REPORTING | words_of(" ".join((*table.columns, table.caption)))
            is_certain = len(keyed) == 1 and said <= known and words_of(heading) <= said
            at = sentence.start - row.start
            whole = index, sentence.start, sentence.end
            return _MixedRows(note, whole, (index, at + start, at + end), is_certain)
    return None
