"""What a column's name and values say about training, validation and test rows, and how surely."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from reportgen.infer.reading import Use
from reportgen.table import names
from reportgen.table.labels import truth_value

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


@dataclass(frozen=True)
class Marks:
    uses: dict[str, Use]  # by value, without those that say nothing
    is_sure: bool  # a feature may be called 'is_test' or 'is_valid', or hold 'dev' and 'test'


def is_called_a_split(header: str) -> bool:
    return names.folded(header) in _CALLED


def read_marks(header: str, values: Collection[str]) -> Marks:
    flags = {value: flag for value in values if (flag := truth_value(value)) is not None}
    if flags and (match := _FLAG.fullmatch(names.folded(header))):
        return _of_flags(flags, match[2], has_verb=bool(match[1]))
    return _of_words(header, values)


def _of_words(header: str, values: Collection[str]) -> Marks:
    whole = {value: re.sub(f"(?<!^in)(?<!^outof)({_PART})?[0-9]*$", "", names.folded(value[:50])) for value in values}
    plain = {value: use for value, word in whole.items() if (use := _use([word]))}
    loose = {value: use for value in values if (use := _use(names.words(value[:50])))} | plain
    uses = _with_development(
        loose | {v: _FAINT_WORDS[word] for v, word in whole.items() if word in _FAINT_WORDS}, whole
    )
    has_jargon = any(map(_JARGON.fullmatch, whole.values()))
    if is_called_a_split(header) or names.has(header, _OFTEN_CALLED):
        return Marks(uses, has_jargon or len(loose) == len(uses) or len(set(loose.values())) > 1)
    usual = {plain[value] for value in plain if _USUAL.fullmatch(whole[value])}
    return Marks(uses, len(usual) > 1 or (has_jargon and len(set(plain.values())) == len(set(uses.values()))))


def _with_development(uses: dict[str, Use], words: dict[str, str]) -> dict[str, Use]:
    """Beside a validation, external or out-of-time sample, the development sample is what the model was fitted to."""
    fitted = [value for value in uses if words[value] in ("dev", "development")]
    later = {*_FAINT_WORDS, "oot", "outoftime", "outofsample"}
    is_validated = any(uses[value] == "validation" or words[value] in later for value in uses.keys() - fitted)
    return uses | dict.fromkeys(fitted, "training") if is_validated and "training" not in uses.values() else uses


def _use(pieces: Collection[str]) -> Use | None:
    found = [use for use, words in _WORDS.items() if any(re.fullmatch(words, piece) for piece in pieces)]
    return found[0] if len(found) == 1 else None


def _of_flags(flags: dict[str, bool], word: str, *, has_verb: bool) -> Marks:
    own = _use([word]) or "test"
    uses: dict[str, Use] = {
        value: own if flag else "test" if own == "training" else "training" for value, flag in flags.items()
    }
    # Accounts and files may be tests, and a campaign has a holdout.
    is_jargon = own == "training" or word == "validation" or (word != "holdout" and _JARGON.fullmatch(word))
    return Marks(uses, bool(is_jargon) and (has_verb or word == "insample"))
