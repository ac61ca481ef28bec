"""Decide what to do with each watched call: count it, check it, explain its failure, or stop the run."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.failures import report_failure
from tokenloupe.core.wording import first_line, visible
from tokenloupe.encoding.chat.worker import templates_in_this_process
from tokenloupe.findings import Finding, gate
from tokenloupe.watching import batches, causes, texts
from tokenloupe.watching.calls import Call, Checked, UnreadableCallError
from tokenloupe.watching.links import link_to
from tokenloupe.watching.pairing import Tokenizers
from tokenloupe.watching.report import WatchReport, errors_in, final_errors
from tokenloupe.watching.sampling import Sampler
from tokenloupe.watching.tally import Sighting, Tally

_TOKENIZING = ("text", "chat")
_COLLATING = ("pad", "collator")
_RUNNING_A_MODEL = ("model", "generate")
_OUR_FAULT = "of a fault in Tokenloupe, which has been logged"
_NOT_READ = "Tokenloupe cannot read input of that form or size"
_GPU_FAILED = "the GPU had already failed. Under strict, each batch is read before the model gets it"
_NOTE = "Tokenloupe: "


class StoppedError(gate.FindingsError):
    """An error finding has stopped a run under `strict`."""


class Watcher:
    """Its methods raise nothing but the error with which `strict` stops a run."""

    def __init__(self, strict: bool, ignore: Iterable[str] | str) -> None:
        self.strict, self.ignored = strict, gate.known_codes(ignore)
        self.tally = Tally()
        self.report = WatchReport(self.tally, self.ignored)
        self.adds_notes = True
        """Whether an exception gets its cause as a note, for its traceback to show."""
        self.after_check: Callable[[], None] = lambda: None
        self._tokenizers = Tokenizers()
        self._explained: int | None = None
        self._samplers: dict[str, Sampler] = defaultdict(Sampler)

    def before(self, call: Call) -> None:
        """Check what a model is about to be given. Under `strict`, no batch is passed over."""
        errors: dict[str, str] = {}
        with self._shielded(call):
            if call.kind in _RUNNING_A_MODEL and batches.gives_ids(call):
                self.tally.count_call()
                if self._samplers[call.kind].is_due(call.line):
                    errors = self._sample(call, batches.check_model_call)
                elif self.strict:
                    errors = self._check(call, batches.screen_model_call)
                if self.strict and not self.tally.own.model_read_labels:  # The loss is computed outside the model.
                    errors = errors_in(self.tally.own, self.ignored, only_collators=True) | errors
        self._stop_for(errors)

    def after(self, call: Call) -> None:
        """Check what a tokenizer or a collator has made."""
        errors: dict[str, str] = {}
        with self._shielded(call):
            if call.kind in _TOKENIZING:
                self._tokenizers.saw(call.owner)
                self.tally.count_call()
                if self._samplers[call.kind].is_due(call.line):
                    errors = self._sample(call, texts.check_tokenizer_call)
            elif call.kind in _COLLATING and (tokenizer := batches.collators_tokenizer(call)) is not None:
                self._tokenizers.saw(tokenizer)
                # A script may still repair a collator's batch, so what the model is given has the last word.
                if not self.tally.own.model_read_labels:
                    self.tally.count_call()
                    if self._samplers[call.kind].is_due(call.line):
                        self._sample(call, batches.check_collator_call)
        self._stop_for(errors)

    def failed(self, call: Call, error: BaseException) -> None:
        """Say which row and value made a call raise, if one of them is plainly at fault."""
        if isinstance(error, KeyboardInterrupt | SystemExit | GeneratorExit | MemoryError):
            return
        with self._shielded(call):
            if call.kind == "collator" and self._explained == id(error):  # Its padding failed, and has been explained.
                return
            is_counted = call.kind in _RUNNING_A_MODEL and batches.gives_ids(call)
            cause = causes.cause_of(call, self._tokenizers, error)
            if is_counted and not cause and self not in call.checks and self not in call.unread:
                self._check(call, batches.check_model_call)
            found = gate.error_messages(call.checks.get(self, ()))
            if not is_counted and (cause or call.kind in _TOKENIZING):
                self.tally.count_call()
            if cause or found:
                line = self.tally.own.on(call.line)
                line.raised, line.cause = type(error).__name__, cause
                line.checked += self not in call.checks
                if self in call.unread:
                    self.tally.own.unread -= Counter([call.unread[self]])
                self.tally.publish()
                self._explained = id(error) if call.kind != "collator" else None
                said = [cause] if cause else [f"this call has the error {code}. {text}" for code, text in found.items()]
                for sentence in said if self.adds_notes else ():
                    error.add_note(_NOTE + visible(sentence))

    def errors(self) -> dict[str, str]:
        return final_errors(self.tally.everything(), self.ignored)

    def stop_for_errors(self) -> None:
        """Under `strict`, raise for any error that has not stopped the run, as when the script caught ours."""
        self._stop_for(self.errors() if self.strict else {})

    def close(self) -> None:
        self._tokenizers = Tokenizers()  # The report must not keep the script's objects alive.
        with suppress(OSError):
            self.tally.close()

    def _stop_for(self, errors: dict[str, str]) -> None:
        if errors and self.strict:
            try:
                gate.raise_for_errors(errors, self.ignored)
            except gate.FindingsError as error:
                raise StoppedError(error.message) from None

    def _sample(self, call: Call, check: Callable[[Call, Tokenizers], Checked]) -> dict[str, str]:
        with self._samplers[call.kind].checking(call.line):
            return self._check(call, check)

    def _check(self, call: Call, check: Callable[[Call, Tokenizers], Checked]) -> dict[str, str]:
        """Check a call and record the outcome. Return the message of each error, by its code."""
        results = self.tally.own
        try:
            with templates_in_this_process():  # The script has just run the same template itself.
                checked = check(call, self._tokenizers)
                line = results.on(call.line)
                for finding in checked.findings:
                    seen = Sighting(_bare(finding), is_from_collator=call.kind in _COLLATING)
                    line.add(replace(seen, link=link_to(checked.encoded, finding)) if line.is_news(seen) else seen)
        except (UnreadableCallError, TokenloupeError) as refusal:
            self._could_not_read(call, str(refusal) if isinstance(refusal, UnreadableCallError) else _NOT_READ)
            return {}
        else:
            line.checked += 1
            call.checks[self] = checked.findings
            results.partial += checked.is_partial
            results.model_read_labels |= call.kind == "model" and "labels" in call.arguments
            self.after_check()
            return gate.error_messages(checked.findings)
        finally:
            self.tally.publish()

    def _could_not_read(self, call: Call, reason: str) -> None:
        results, call.unread[self] = self.tally.own, reason
        results.unread[reason] += 1
        if call.kind in _RUNNING_A_MODEL and not results.missed_batch:
            results.missed_batch = f"{call.line.place()}: The model's batch could not be checked, because {reason}."
            if self.strict:  # The run fails only at its end, and must not seem guarded until then.
                logging.getLogger("tokenloupe").warning("%s%s", _NOTE, results.missed_batch)

    @contextmanager
    def _shielded(self, call: Call) -> Iterator[None]:
        """Keep any failure of ours from the user's program. A panic in Rust is no `Exception`, so it is named."""
        try:
            yield
        except BaseException as failure:
            if not isinstance(failure, Exception) and type(failure).__name__ != "PanicException":
                raise
            reason = _GPU_FAILED if "CUDA" in first_line(failure) else _OUR_FAULT
            if reason == _OUR_FAULT and not self.tally.own.unread[reason]:
                report_failure(failure)
            self._could_not_read(call, reason)


def _bare(finding: Finding) -> Finding:
    """Drop a finding's places and fixes, which point into a call that is not kept."""
    return Finding(finding.code, finding.headline, finding.detail, badges=finding.badges, severity=finding.severity)
