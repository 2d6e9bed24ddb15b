"""What a column's name and values say about training, validation and test rows, and how surely."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from reportgen.table import names
from reportgen.table.labels import truth_value

Use = Literal["training", "validation", "test"]

_WORDS: dict[Use, str] = {
    "training": "train|training|trn|derivation|insample",
    "validation": "val|valid|validation|validate|dev|development|eval|evaluation|tune|tuning|calib|calibration|oof",
    "test": "test|testing|tst|holdout|heldout|oot|outoftime|outofsample",
}
# These mean a split only as a whole value, and even then often something else.
_FAINT_WORDS: dict[str, Use] = {"build": "training", "external": "test", "oos": "test"}
# No team, purpose or stage of work is called so.
_JARGON = re.compile("train|trn|derivation|insample|val|calib|tst|holdout|heldout|oot|oof|outof.*")
_USUAL = re.compile("training|valid|validation|eval|test|testing")
_PART = "set|data|split|cohort|sample"
_FLAG = re.compile(f"((?:is|was|used?)?(?:for|in)?)({'|'.join(_WORDS.values())})(?:{_PART}|flag)?[0-9]*")
_CALLED = frozenset(["split", "datasplit", "subset", "set", "dataset", "partition", "phase", "stage"])
_OFTEN_CALLED = frozenset(["split", "set", "subset", "partition", "part", "cohort", "sample", "fold"])


class Sureness(IntEnum):
    FAINT = 0  # 'is_valid', a flag called 'test', or 'build' beside 'test'
    LIKELY = 1  # 'is_test', or 'dev' and 'test' under a name such as 'team'
    SURE = 2


@dataclass(frozen=True)
class Marks:
    uses: dict[str, Use]  # by value, without those that say nothing
    sureness: Sureness


def is_called_a_split(header: str) -> bool:
    return names.folded(header) in _CALLED


def read_marks(header: str, values: Collection[str]) -> Marks:
    flags = {value: flag for value in values if (flag := truth_value(value)) is not None}
    if flags and (match := _FLAG.fullmatch(names.folded(header))):
        return _of_flags(flags, match[2], has_verb=bool(match[1]))
    whole = {value: re.sub(f"(?<!^in)(?<!^outof)({_PART})?[0-9]*$", "", names.folded(value[:50])) for value in values}
    plain = {value: use for value, word in whole.items() if (use := _use([word]))}
    loose = {value: use for value in values if (use := _use(names.words(value[:50])))} | plain
    uses = loose | {value: _FAINT_WORDS[word] for value, word in whole.items() if word in _FAINT_WORDS}
    # Beside a validation or an external sample, the development sample is what the model was fitted to.
    fitted = [value for value, word in whole.items() if word in ("dev", "development")]
    is_validated = any(loose.get(value) != "test" for value in uses.keys() - fitted)
    if is_validated and "training" not in uses.values():
        uses |= dict.fromkeys(fitted, "training")
    has_jargon = any(map(_JARGON.fullmatch, whole.values()))
    rests_on_faint_words = len(loose) < len(uses) and len(set(loose.values())) < 2 and not has_jargon
    if (is_called_a_split(header) or names.has(header, _OFTEN_CALLED)) and not rests_on_faint_words:
        return Marks(uses, Sureness.SURE)
    if len(plain) < len(uses) and len(set(plain.values())) < 2:
        return Marks(uses, Sureness.FAINT)
    usual = {uses[value] for value, word in whole.items() if _USUAL.fullmatch(word)}
    return Marks(uses, Sureness.SURE if has_jargon or len(usual) > 1 else Sureness.LIKELY)


def _use(pieces: Collection[str]) -> Use | None:
    found = [use for use, words in _WORDS.items() if any(re.fullmatch(words, piece) for piece in pieces)]
    return found[0] if len(found) == 1 else None


def _of_flags(flags: dict[str, bool], word: str, *, has_verb: bool) -> Marks:
    own = _use([word]) or "test"
    uses: dict[str, Use] = {
        value: own if flag else "test" if own == "training" else "training" for value, flag in flags.items()
    }
    if word == "valid" or not (has_verb or word == "insample"):
        return Marks(uses, Sureness.FAINT)
    # Accounts and files may be tests, and a campaign has a holdout.
    is_sure = own == "training" or word == "validation" or (word != "holdout" and _JARGON.fullmatch(word))
    return Marks(uses, Sureness.SURE if is_sure else Sureness.LIKELY)
