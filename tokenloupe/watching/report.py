"""The report that `watch` gives, and that `tokenloupe run` prints."""

from collections.abc import Iterable, Iterator
from typing import Any

from tokenloupe.core.wording import count, listing, visible
from tokenloupe.findings import gate
from tokenloupe.findings.codes import urgency
from tokenloupe.rendering.watched import WatchedLine, watched_html
from tokenloupe.watching.tally import Results, Sighting, Tally

_MAX_PRINTED_LINK = 8_000


class WatchReport:
    """What the watched calls have shown so far, by the line of your code that made them."""

    def __init__(self, tally: Tally, ignored: frozenset[str]) -> None:
        self._tally, self._ignored = tally, ignored

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain JSON values.

        >>> import tokenloupe, transformers
        >>> tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
        >>> with tokenloupe.watch() as seen:
        ...     batches = [tokenizer(text) for text in ("an owl", "an o\\u200bwl")]
        >>> report = seen.to_dict()
        >>> report["checked"], [(finding["code"], finding["calls"]) for finding in report["findings"]]
        (2, [('invisible-characters', 1)])
        """
        results = self._tally.everything()
        findings, failures = [], []
        for line, tally in sorted(results.lines.items()):
            where = {"file": line.file, "line": line.number, "source": tally.source}
            for one in self._shown(results, tally.sightings.values()):
                said = {"code": one.finding.code, "severity": one.finding.severity, "message": one.finding.message}
                findings.append(said | where | {"calls": one.calls, "link": one.link})
            if tally.raised:
                failures.append({"exception": tally.raised, "cause": tally.cause} | where)
        return {
            "calls": self._tally.calls,
            "checked": sum(tally.checked for tally in results.lines.values()),
            "findings": findings,
            "failures": failures,
            "remarks": list(self._remarks(results)),
        }

    def raise_for_errors(self, ignore: Iterable[str] | str = ()) -> None:
        """Raise a TokenloupeError if a finding is an error, unless its code is in `ignore` or in `watch`'s own.

        A model's batch that was chosen for a check and could not be read counts as an error too.

        >>> import tokenloupe, transformers
        >>> tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
        >>> with tokenloupe.watch() as seen:
        ...     ids = tokenizer.encode("[CLS] Hello")
        >>> try:
        ...     seen.raise_for_errors()
        ... except TokenloupeError as error:
        ...     print(error)
        Tokenloupe found 1 error.
        doubled-special-token: <doctest ...>:2: [CLS] appears twice in a row. ...
        """
        gate.raise_for_errors(final_errors(self._tally.everything(), self._ignored), ignore)

    def __str__(self) -> str:
        results = self._tally.everything()
        printed = [text for line in self._lines(results) for text in _printed(line)]
        return "\n".join(map(visible, [*printed, *self._remarks(results), self._count(results)]))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        results = self._tally.everything()
        return watched_html(self._count(results), list(self._lines(results)), list(self._remarks(results)))

    def _shown(self, results: Results, sightings: Iterable[Sighting]) -> list[Sighting]:
        shown = (one for one in results.standing(sightings) if one.finding.code not in self._ignored)
        return sorted(shown, key=lambda one: urgency(one.finding.code, one.finding.severity))

    def _lines(self, results: Results) -> Iterator[WatchedLine]:
        for _, tally in sorted(results.lines.items()):
            findings = [
                (one.finding, f"Seen in {one.calls:,} checked calls." if one.calls > 1 else "", one.link)
                for one in self._shown(results, tally.sightings.values())
            ]
            failure = f"raised {tally.raised}: {tally.cause}" if tally.cause else ""
            if findings or failure:
                yield WatchedLine(tally.place, tally.source, failure, findings)

    def _remarks(self, results: Results) -> Iterator[str]:
        seen = {
            one.finding.code for line in results.lines.values() for one in results.standing(line.sightings.values())
        }
        if ignored := sorted(seen & self._ignored):
            yield f"Ignored, as asked: {listing(ignored)}."
        for reason, calls in results.unread.items():
            yield f"{count(calls, 'call')} could not be checked, because {reason}."
        if results.partial:
            yield f"In {count(results.partial, 'call')} to a tokenizer, only the first rows of the batch were checked."

    def _count(self, results: Results) -> str:
        checked = [tally.checked for tally in results.lines.values() if tally.checked]
        if not (calls := self._tally.calls):
            return "Checked nothing: there was no call to a tokenizer or a model of transformers'."
        lines = f", on {count(len(checked), 'line')}" if checked else ""
        return f"Checked {sum(checked):,} of {count(calls, 'call')}{lines}."


def final_errors(results: Results, ignored: frozenset[str]) -> dict[str, str]:
    """Return the errors that fail a finished run. A model's batch that could not be read is one of them."""
    is_missed = results.missed_batch and gate.NOT_CHECKED not in ignored
    return errors_in(results, ignored) | ({gate.NOT_CHECKED: str(results.missed_batch)} if is_missed else {})


def errors_in(results: Results, ignored: frozenset[str], *, only_collators: bool = False) -> dict[str, str]:
    """Return a message for each code that is an error, with the line on which it was found."""
    return {
        one.finding.code: f"{line.place}: {one.finding.message}"
        for line in results.lines.values()
        for one in results.standing(line.sightings.values())
        if one.finding.severity == "error"
        and one.finding.code not in ignored
        and one.is_from_collator >= only_collators
    }


def _printed(line: WatchedLine) -> Iterator[str]:
    yield f"{line.place}  {line.source}".rstrip()
    if line.failure:
        yield f"  {line.failure}"
    for finding, often, link in line.findings:
        yield f"  {finding.severity} {finding.code}: {finding.message} {often}".rstrip()
        if not link or finding.severity == "note":  # A sound run's report should be short.
            continue
        if len(link) <= _MAX_PRINTED_LINK:
            yield f"  Open it: {link}"
        else:
            yield f"  Its link has {len(link):,} characters, too many to print. The report of `watch` has it."
