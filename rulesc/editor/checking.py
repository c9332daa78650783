"""Keeps the diagnostics of open files up to date, in the background."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

from rulesc.analysis.validation import Validation, home_of
from rulesc.diagnostics import Diagnostic
from rulesc.loader import documents
from rulesc.loader.files import suffix_of
from rulesc.loader.recognition import is_our_document, is_our_manifest
from rulesc.loader.rulesets import MANIFEST, manifest_in

# Proving would slow the check of the next keystroke, so it waits for a pause.
_PAUSE_SECONDS = 0.25
_log = logging.getLogger(__name__)


def subject_of(path: str) -> str | None:
    """What is validated for the sake of a file: its ruleset's folder, the file itself, or nothing if it is not ours."""
    home = home_of(path)
    if suffix_of(path) == ".rules":
        return home or path
    if home:
        return home if is_our_manifest(manifest_in(home) or MANIFEST) else None
    return path if suffix_of(path) in documents.SUFFIXES and is_our_document(path, ()) else None


class Job:
    """One validation of one version of the text."""

    def __init__(self, subject: str, unsaved: Mapping[str, str]) -> None:
        self.subject, self.unsaved = subject, unsaved
        self.stale = threading.Event()
        self.files: frozenset[str] | None = None
        """The real path of each file that was read, once that is known."""

    def reads(self, path: str) -> bool:
        return self.files is None or os.path.realpath(path) in self.files


class Findings(NamedTuple):
    job: Job
    diagnostics: list[Diagnostic]


class _Stale(Exception):
    pass


class Checker:
    """`report` is called from other threads: first without the claims, and then with them if there are any."""

    def __init__(self, report: Callable[[Findings], object]) -> None:
        self.jobs: dict[str, Job] = {}
        self._report = report
        # Each kind of work takes turns, so that a burst of edits leaves one job running and not one for each.
        self._checking, self._proving = threading.Lock(), threading.Lock()

    def start(self, subject: str, unsaved: Mapping[str, str]) -> None:
        self.drop(subject)
        job = self.jobs[subject] = Job(subject, unsaved)
        threading.Thread(target=self._run, args=(job,), daemon=True).start()

    def drop(self, subject: str) -> None:
        if job := self.jobs.pop(subject, None):
            job.stale.set()

    def _run(self, job: Job) -> None:
        try:
            with self._checking:
                validation = self._validate(job, with_claims=False)
            if validation.has_unproved_claims and not job.stale.wait(_PAUSE_SECONDS):
                with self._proving:
                    self._validate(job, with_claims=True)
        except _Stale:
            pass
        except Exception:
            _log.exception("checking %s failed", job.subject)

    def _validate(self, job: Job, with_claims: bool) -> Validation:
        def stop_if_stale(fraction: float = 0) -> None:
            if job.stale.is_set():
                raise _Stale

        stop_if_stale()
        # Naming the folder would check every other ruleset that lies inside it too.
        path = manifest_in(job.subject) or job.subject
        validation = Validation(
            job.unsaved, progress=stop_if_stale, with_claims=with_claims, checkpoint=stop_if_stale
        ).check([path])
        job.files = frozenset(validation.files_read)
        stop_if_stale()
        self._report(Findings(job, validation.diagnostics))
        return validation
