"""How numbers and names read, the same in every sentence and table."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

UNDEFINED = "n/a"
MINUS = "−"
# Spelt out, because strftime follows the locale.
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Words at either end of a column's name that say what it holds, and not whose it is.
_HOLDS = (
    r"(?:y|p|hat|scores?|conf|confidence|prob|probs|probas?|probability|probabilities|preds?|predicted|predictions?)"
)
_AFFIXES = re.compile(rf"^(?:{_HOLDS}(?:[ _.-]+|$))+|(?:[ _.-]+{_HOLDS})+$", re.IGNORECASE)
_SURNAMES = "Brier", "Cohen", "Gini", "Hamming"
_STRAIGHT_QUOTES = re.compile(r"(--[a-z-]+ \S*'[^']*')|(?<!\w)'(.+?)'(?!\w)")


def number(value: float | None) -> str:
    """At most three significant digits, and never a 0 or 1 that is only the result of rounding."""
    if value is None:
        return UNDEFINED
    size = abs(value)
    if 0 < size < 0.0005:
        return "<0.001" if value > 0 else f">{MINUS}0.001"
    if 0.9995 <= size < 1:
        return ">0.999" if value > 0 else f"<{MINUS}0.999"
    rounded = float(f"{size:.3g}")
    if rounded >= 1e9:
        digits = f"{rounded:.3g}"
    else:
        digits = f"{size:.3f}" if size <= 1 else f"{rounded:,.{2 if rounded < 10 else 1 if rounded < 100 else 0}f}"
    return MINUS + digits if value < 0 else digits


def measured(value: float | None) -> str:
    """An amount in the user's unit, which may be tiny in every row, as a price for one call is."""
    if value is None or not 1e-9 < abs(value) < 0.1:
        return number(value)
    return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}".replace("-", MINUS)


def signed(value: float | None) -> str:
    """A difference. A tiny one keeps its first digit, because its sign is the point."""
    if not value:
        return number(value)
    size = abs(value)
    digits = f"{size:.0e}" if size < 1e-6 else f"{size:.1g}" if size < 0.0005 else number(size)
    if 1e-6 <= size < 0.0005:
        digits = f"{float(digits):.6f}".rstrip("0")
    return ("+" if value > 0 else MINUS) + digits


def percent(share: float | None) -> str:
    if share is None:
        return UNDEFINED
    if share in (0, 1):
        return f"{share:.0%}"
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    # Rounded as `number` rounds, so that 0.9315 cannot be both 0.931 and 93.2%.
    return f"{round(share, 3):.1%}" if abs(share) < 1 else f"{share:,.0%}"


def probability(share: float | None, trim: bool = True) -> str:
    """A percentage that keeps the digits of a rare event: 0.03%, 1.25%, 99.97%."""
    if share is None or not 0 < share < 1:
        return percent(share)
    decimals = 2 - math.floor(math.log10(100 * min(share, 1 - share)))
    if decimals > 8:
        return "<0.000001%" if share < 0.5 else ">99.999999%"
    digits = f"{100 * share:.{decimals}f}"
    return (digits.rstrip("0").rstrip(".") if trim else digits) + "%"


def given_percent(share: float) -> str:
    """A share that the user gave, with all its digits."""
    return f"{100 * share:.10g}%"


def exact(value: float) -> str:
    """A number to be typed, with all its digits."""
    return repr(value).removesuffix(".0")


def count(amount: float) -> str:
    """Rows, or a sum of weights."""
    return f"{amount:,.0f}" if amount == round(amount) or amount >= 100 else number(amount)


def amount(total: float) -> str:
    """A sum of money or of weights, to three significant digits unless it is a small whole number."""
    return count(total) if total < 1000 else count(float(f"{total:.3g}"))


def money(value: float | None, currency: str | None = None) -> str:
    """A cost to three significant digits: '$4,330', '4,330 EUR', '−$0.686', or the bare number."""
    if value is None:
        return UNDEFINED
    digits = amount(abs(value)) if float(value).is_integer() else number(abs(value))
    if currency:
        bound, digits = ("<", digits[1:]) if digits.startswith("<") else ("", digits)
        digits = bound + (f"{digits}\u00a0{currency}" if currency.isalpha() else currency + digits)
    return MINUS * (value < 0) + digits


def counted(amount: float, noun: str, plural: str | None = None) -> str:
    return f"{count(amount)} {noun if amount == 1 else plural or noun + 's'}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}" if value < 0.1 else f"p = {value:.2f}"


def day(text: str) -> str:
    """An ISO date or moment as '5 Mar 2026'. Other text stays as it is."""
    try:
        moment = datetime.fromisoformat(text if re.match(r"\d{4}-\d\d-\d\d", text) else "")
    except ValueError:
        return text
    return f"{moment.day} {MONTHS[moment.month - 1]} {moment.year}"


def printable(text: str) -> str:
    """Users' text without the characters that would steer a terminal, break XML or reorder a line."""
    return _CONTROL.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def shortened(text: str, limit: int = 48) -> str:
    """Long names often differ only at the end, so the middle goes."""
    text = printable(text)
    head = (limit - 1) // 2
    return text if len(text) <= limit else f"{text[:head]}…{text[head + 1 - limit :]}"


def points(difference: float) -> str:
    """A difference between shares, in percentage points."""
    size = abs(100 * difference)
    digits = f"{size:.1g}" if 0 < size < 0.05 else f"{100 * round(abs(difference), 3):.1f}"
    return ("+" if difference > 0 else MINUS if difference < 0 else "") + digits


def class_nouns(task: str) -> tuple[str, str]:
    return ("label", "labels") if task == "multilabel" else ("class", "classes")


def quoted(name: str) -> str:
    return f"“{shortened(name)}”"


def requoted(text: str) -> str:
    """A message's 'names' in the report's own quotes. What follows an option is to be typed, and stays."""
    return _STRAIGHT_QUOTES.sub(lambda match: match[1] or f"“{match[2]}”", text)


def model_names(names: Iterable[str]) -> dict[str, str]:
    """What a reader calls each model: 'challenger' for 'score_challenger'. Short, and no two alike."""
    cores = {name: _AFFIXES.sub("", name) for name in names}
    plain = {
        name: f"model {core}" if core != name and (len(core) == 1 or core.isdigit()) else core or name
        for name, core in cores.items()
    }
    if len(set(plain.values())) < len(plain):
        plain = {name: name for name in plain}
    short = short_names(plain.values(), 40)
    return {name: short[text] for name, text in plain.items()}


def in_sentence(title: str) -> str:
    """A title in mid-sentence: 'Recall' and 'A model' lose their capital, 'ROC AUC', 'F1' and 'Brier score' do not."""
    is_word = title[1:2].islower() or title.startswith("A ")
    return title[0].lower() + title[1:] if is_word and not title.startswith(_SURNAMES) else title


def short_names(names: Iterable[str], limit: int = 48) -> dict[str, str]:
    """Each name within the limit, and no two alike."""
    short = {name: shortened(name, limit) for name in names}
    for text, uses in Counter(short.values()).items():
        if uses == 1:
            continue
        alike = [name for name in short if short[name] == text]
        differing = (place for place, letters in enumerate(zip(*alike, strict=False)) if len(set(letters)) > 1)
        start = max(0, next(differing, 0) - limit // 4)
        tails = ["…" * bool(start) + shortened(name[start:], limit - 1) for name in alike]
        if len(set(tails)) < uses or set(tails) & set(short.values()):
            tails = [f"{text} ({place})" for place in range(1, uses + 1)]
        short.update(zip(alike, tails, strict=True))
    return short


def listing(items: Sequence[str], most: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else list(items)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)
