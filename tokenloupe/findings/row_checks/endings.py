"""Whether each reply of an example ends in a trained token on which generation stops."""

import re
from collections.abc import Sequence

from tokenloupe.core.rows import IGNORED_LABEL
from tokenloupe.findings.row_checks.row import Fault, TokenRoles

_TRAINED_RUN = re.compile(b"\x01+")


def ending_faults(
    tokens: TokenRoles,
    ids: Sequence[int],
    labels: Sequence[int],
    mask: Sequence[int] | None,
    example: range,
    checks_stop: bool,
) -> list[Fault]:
    """The cause is "masked" or "hidden" for an EOS with the label -100 or the mask 0, "absent", or "no-stop"."""
    is_trained = bytes(map(IGNORED_LABEL.__ne__, labels[example.start : example.stop]))
    runs = (example[slice(*run.span())] for run in _TRAINED_RUN.finditer(is_trained))
    replies = [reply for run in runs if (reply := _without_final_blanks(tokens, ids, run))]
    causes: dict[str, list[int]] = {}
    for reply in replies:
        is_last, following = reply is replies[-1], reply.stop
        if ids[reply[-1]] in tokens.closing:
            stops = not tokens.known_ends or any(ids[at] in tokens.known_ends for at in reply[-3:])
            if is_last and checks_stop and not stops:
                causes["no-stop"] = [reply[-1]]
            continue
        while following in example and ids[following] not in tokens.closing and tokens.is_blank(ids[following]):
            following += 1
        # A special token inside an example may be masked on purpose, as an image's placeholder is.
        is_end = following < len(ids) and ids[following] in (tokens.closing if is_last else tokens.known_ends)
        if is_end and mask is not None and not mask[following] and ids[following] in tokens.known_ends:
            causes.setdefault("hidden", []).append(following)
        elif is_end and following in example:
            causes.setdefault("masked", []).append(following)
        elif is_last:
            causes["absent"] = [reply[-1]]
    return [Fault("eos-not-trained", cause, positions) for cause, positions in causes.items()]


def _without_final_blanks(tokens: TokenRoles, ids: Sequence[int], run: range) -> range:
    """A template may put a line feed after the closing token."""
    while run and ids[run[-1]] not in tokens.closing and tokens.is_blank(ids[run[-1]]):
        run = run[:-1]
    return run
