"""The metadata and access labels that users attach to documents by path."""

import json
from collections.abc import Sequence

from groundkit_core.settings import Attachment
from groundkit_core.sources.listing import matcher


class Attacher:
    """Applies the rules of one source. Labels add up; of two values for a key, the later rule's wins."""

    def __init__(self, rules: Sequence[Attachment], source: str) -> None:
        self._rules = [(matcher(rule.paths), rule) for rule in rules if rule.source in (None, source)]

    def attributes(self, path: str) -> str | None:
        """JSON with `metadata` and `labels`, or None. A part of an archive gets what its parents get."""
        if not self._rules:
            return None
        rules = [rule for matches, rule in self._rules if matches(path)]
        if not rules:
            return None
        metadata = {key: value for rule in rules for key, value in rule.metadata.items()}
        labels = sorted({label for rule in rules for label in rule.labels})
        return json.dumps({"metadata": metadata, "labels": labels}, sort_keys=True)
