"""What is wrong with a checkpoint, by itself and as the successor of another."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from tokenloupe.comparing.replacement import Verdict, check_replacement
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.versions import library_versions
from tokenloupe.core.wording import count, listing, visible
from tokenloupe.describing.parts import fingerprint
from tokenloupe.findings import by_urgency, find_in_checkpoint, gate
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.subjects import vocabulary
from tokenloupe.findings.subjects.checkpoint import not_checked, unconfirmed


@dataclass(frozen=True, repr=False)
class Check:
    """The findings on a checkpoint, and a verdict on whether it can replace `against`, if that was given."""

    tokenizer: LoadedTokenizer
    findings: tuple[Finding, ...]
    not_checked: tuple[str, ...]
    against: LoadedTokenizer | None = None
    verdict: Verdict | None = None

    @property
    def has_errors(self) -> bool:
        """Whether any finding is an error.

        >>> from tokenloupe import load
        >>> load("google-bert/bert-base-uncased").check().has_errors
        False
        """
        return any(finding.severity == "error" for finding in self.findings)

    @property
    def summary(self) -> str:
        """The number of findings of each severity, such as "1 error and 2 notes".

        >>> from tokenloupe import load
        >>> load("google-bert/bert-base-uncased").check().summary
        'no findings'
        """
        severities = [finding.severity for finding in self.findings]
        return listing([count(severities.count(one), one) for one in dict.fromkeys(severities)]) or "no findings"

    def raise_for_errors(self, ignore: Iterable[str] | str = ()) -> None:
        """Raise a TokenloupeError if a finding is an error, unless its code is in `ignore`.

        >>> from tokenloupe import load
        >>> load("google-bert/bert-base-uncased").check().raise_for_errors()  # It has no errors, so nothing happens.
        """
        gate.raise_for_errors(gate.error_messages(self.findings), ignore)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole result as plain JSON values.

        >>> from tokenloupe import load
        >>> load("google-bert/bert-base-uncased").check().to_dict()["findings"]
        []
        """
        return {
            "checkpoint": self.tokenizer.name,
            "commit": self.tokenizer.origin.commit,
            "versions": library_versions(),
            "fingerprint": fingerprint(self.tokenizer),
            "findings": [finding.to_dict() for finding in self.findings],
            "not_checked": list(self.not_checked),
            "against": self.against and self.against.name,
            "against_commit": self.against and self.against.origin.commit,
            "verdict": self.verdict and asdict(self.verdict),
        }

    def __repr__(self) -> str:
        return f"<Check of {self.tokenizer.name}: {self.summary}>"

    def __str__(self) -> str:
        """A report for a terminal, with control characters as escapes."""
        paragraphs = [f"{self.tokenizer.versioned_name}: {self.summary}"]
        if self.against and self.verdict:
            answer = f"{self.verdict.headline} {self.verdict.reason}"
            paragraphs.append(f"In place of {self.against.versioned_name}: {answer}")
        paragraphs += [f"{finding.severity} {finding.code}: {finding.message}" for finding in self.findings]
        paragraphs += [f"not checked: {gap}" for gap in self.not_checked]
        return "\n\n".join(map(visible, paragraphs))


def check(tokenizer: LoadedTokenizer, against: LoadedTokenizer | None = None) -> Check:
    """Check a checkpoint. `against` is the tokenizer that the model was trained with."""
    findings, gaps = tokenizer.derived(find_in_checkpoint), not_checked(tokenizer)
    if against is None:
        return Check(tokenizer, findings, gaps)
    replacement = check_replacement(against, tokenizer)
    if outside := vocabulary.entries_outside_embedding(tokenizer, against):
        findings = (outside, *(finding for finding in findings if finding.code != outside.code))
    gaps += unconfirmed(against)
    return Check(tokenizer, by_urgency(replacement.findings + findings), gaps, against, replacement.verdict)
