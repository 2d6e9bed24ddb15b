"""What the words in a column's name suggest. Names only propose, and the values confirm or veto."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.wording import listing, shortened


class UnknownColumn(ReportgenError):
    """An option names a column that the table does not have."""

    def __init__(self, message: str, typed: str = "") -> None:
        super().__init__(message)
        self.typed = typed


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


# After the English words come those of German, French, Spanish, Portuguese, Italian, Dutch, Russian and CJK headers.
TRUTH = _vocabulary(
    "true truth actual actuals gt gold golden obs observed ytest "
    "tatsächlich tatsächliche réel réelle observé observado effettivo reale werkelijk факт "
    "真实 真实值 真实标签 真实类别 实际 实际值 正解 正解ラベル 실제 실제값"
)
# Often the truth, but a prediction when a column with one of the words above stands beside it.
TARGET = _vocabulary("label labels target targets class y outcome klasse classe clase класс 标签 ラベル")
EITHER_SIDE = _vocabulary("label labels class")
FAINT_TRUTH = _vocabulary("correct expected reference real response answer solution category tags human manual")
PREDICTION = _vocabulary(
    "pred preds predict predicted prediction predictions ŷ hat guess "
    "vorhersage vorhergesagt vorhergesagte prédit prédite prédiction predicción prediccion predicho predicha "
    "previsto prevista previsão predição previsione predizione voorspeld voorspelling прогноз предсказание "
    "预测 预测值 预测标签 预测类别 予測 予測ラベル 예측 예측값"
)
FAINT_PREDICTION = _vocabulary(
    "response output estimate estimated forecast decision inferred fitted hypothesis detected flagged classification "
    "assigned scored classified"
)
CONFIDENCE = _vocabulary("confidence conf certainty konfidenz confiance confianza confiança 置信度 信頼度")
PROBABILITY = CONFIDENCE | _vocabulary(
    "p pr phat prob probs proba probas probability probabilities posterior propensity softmax likelihood "
    "wahrscheinlichkeit probabilité probabilidad probabilidade probabilità kans вероятность "
    "概率 预测概率 確率 予測確率 확률"
)
LOGIT = _vocabulary("logit logits logodds logprob logprobs logp")
PLAIN_SCORE = _vocabulary("score scores")
# Features are often called so too.
FAINT_SCORE = CONFIDENCE | _vocabulary("margin decision risk p pr likelihood propensity")
SCORE = PROBABILITY | LOGIT | PLAIN_SCORE | FAINT_SCORE
SURE_MODEL = _vocabulary(
    "clf classifier champion challenger ensemble oof xgb xgboost lgb lgbm lightgbm catboost gbm rf logreg logistic svm "
    "svc knn mlp cnn bert boosting bayes adaboost llm gpt claude gemini llama mistral qwen roberta distilbert deberta "
    "resnet vit lstm glm finetuned"
)
# Features are called so too.
MODEL = SURE_MODEL | _vocabulary(
    "model baseline candidate old new prod production calibrated forest tree lr nb nn neural transformer blend tuned "
    "dummy heuristic"
)
MODEL_QUALIFIERS = _vocabulary("random regression gradient naive net network linear extra")
DERIVED = _vocabulary("error err loss logloss residual resid correct incorrect wrong misclassified threshold cutoff")
_VERDICTS = DERIVED | _vocabulary("right ok hit miss match matches acc tp fp tn fn")
NEGATIONS = _vocabulary("not non no")
RESAMPLING = _vocabulary("fold kfold resample repeat")
ROLES = TRUTH | TARGET | PREDICTION | SCORE
FILLER = _vocabulary("model of for is the value function raw test val valid oof ground positive pos max")

_MACHINE = _vocabulary("model clf classifier machine llm ai gpt claude gemini llama")
ANSWER = TARGET | FAINT_PREDICTION | _vocabulary("answer result verdict category")
_JOINABLE = ROLES | FILLER | MODEL
_TAGS = _vocabulary("a b c d m v fold run seed epoch version reference")
_LOG_PROBABILITY = re.compile(r"\blog ?(p|probs?|probas?|probability|probabilities|softmax|likelihood)\b")
_IDS = _vocabulary("id ids rowid rowids rowindex uuid guid uid instance")
# What a test set has several rows of.
_UNITS = (
    "patient|subject|participant|person|user|customer|client|member|account|household|family|student|respondent|"
    "speaker|author|writer|driver|animal|device|session|conversation|dialogue|document|doc|article|prompt|question|"
    "query|video|recording|slide|mrn|usubjid|subjid|borrower|obligor|cardholder"
)
_UNIT = re.compile(f"({_UNITS})(|id|uuid|name|no|nr|num|number|key|code|hash|idx)")
_SHORT_UNIT = re.compile(f"(subj|cust|pat|pt|acct|case)(id|no|nr|nbr|num|number)?|({_UNITS})[a-z]*id|[cegpqrs]id")
_ROW_NUMBER = re.compile(r"Unnamed: [\d.]+|__index_level_\d+__|\.\.\.1|(?i:index|idx|row|row ?number|inst#|#)")
# In the kinds of a name's characters. A capital after a small letter begins a word.
_WORD = re.compile("0+|[Aax](?:[ax]|(?<!a)A)*")
_PIECE = re.compile(f"{_WORD.pattern}| ")


@cache
def _kind(character: str) -> str:
    """0 for a digit, A and a for letters by their case, x for one without, and a space for all else."""
    if character.isdigit():
        return "0"
    if unicodedata.category(character)[0] not in "LM":
        return " "
    return "A" if character.isupper() else "a" if character.islower() else "x"


def _kinds(name: str) -> str:
    return "".join(map(_kind, name))


def word_edges(name: str) -> list[int]:
    """The offsets in a name that lie inside no word: 'yPred1' has them at 0, 1, 5 and 6."""
    return [0, *(piece.end() for piece in _PIECE.finditer(_kinds(name)))]


@lru_cache(maxsize=1 << 16)
def words(name: str) -> tuple[str, ...]:
    found = (name[word.start() : word.end()].casefold() for word in _WORD.finditer(_kinds(name)))
    return tuple(piece for word in found for piece in _unglued(word))


def _unglued(word: str) -> tuple[str, ...]:
    """'predictedclass' and 'ytrue' are two words each."""
    if word not in _JOINABLE and len(word) <= 30:
        for at in range(1, len(word) - 2):
            first, second = word[:at], word[at:]
            if first in _JOINABLE and second in _JOINABLE and (at > 2 or first == "y"):
                return first, second
    return (word,)


@lru_cache(maxsize=1 << 16)
def folded(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return "".join(words(unicodedata.normalize("NFC", name)))


def has(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def roots(own: Iterable[str]) -> set[str]:
    """The words by their first letters, so that 'churn' and 'churned' are one."""
    return {word[:5] for word in own}


def only_name_a_model(own: Iterable[str]) -> bool:
    """The words of 'xgb_v2' and 'b' do; those of 'tree_cover', 'q1' and 'z' do not."""
    return all(word in MODEL or word in MODEL_QUALIFIERS or word in _TAGS or word.isdigit() for word in own)


def says_logits(name: str) -> bool:
    """Or log-probabilities, which a softmax turns into probabilities just the same."""
    return has(name, LOGIT) or _LOG_PROBABILITY.search(" ".join(words(name))) is not None


def is_prediction(name: str) -> bool:
    """Such as 'y_pred', 'model_label', 'top1' or a tester's 'actual_output'."""
    phrases = {("top", "1"), ("most", "likely"), ("actual", "output"), ("actual", "response")}
    by_machine = has(name, _MACHINE) and has(name, ANSWER)
    return has(name, PREDICTION) or by_machine or not phrases.isdisjoint(pairwise(words(name)))


def may_be_verdict(name: str) -> bool:
    """On the prediction, as 'is_correct', 'tp', 'false_negative' and 'true_pred' are."""
    sides = PREDICTION | {"positive", "positives", "pos", "negative", "negatives", "neg"}
    return has(name, _VERDICTS) or (has(name, frozenset(["true", "false"])) and has(name, sides))


def are_expected_and_actual(first: str, second: str) -> bool:
    """Testers call the truth 'expected' and the output 'actual'; forecasters do the reverse."""
    return set(words(first)) ^ set(words(second)) == {"expected", "actual"}


def is_runner_up(name: str) -> bool:
    """Such as 'top2_prob'."""
    return any(word == "top" and rank.isdigit() and rank != "1" for word, rank in pairwise(words(name)))


def is_row_number(name: str) -> bool:
    return _ROW_NUMBER.fullmatch(name) is not None


def is_id(name: str) -> bool:
    """Says that it identifies the row itself."""
    return folded(name) in _IDS


def is_some_id(name: str) -> bool:
    """Identifies something, which may be the row ('order_id') or a group of rows ('store_id')."""
    return is_id(name) or not {"id", "ids", "uuid", "guid"}.isdisjoint(words(name)[:1] + words(name)[-1:])


def is_unit(name: str) -> bool:
    """Names someone or something that has several rows, as 'patient' and 'user_id' do."""
    return _UNIT.fullmatch(folded(name)) is not None


def is_short_for_unit(name: str) -> bool:
    """As people shorten such names, or run them together: 'subj', 'cust_no', 'patientunitstayid', 'pid'."""
    return _SHORT_UNIT.fullmatch(folded(name)) is not None or words(name)[-1:] == ("uid",)


def cited(name: str) -> str:
    return f"'{shortened(name, 60)}'"


def cited_list(items: Iterable[str], most: int = 5) -> str:
    return listing([cited(item) for item in items], most)


def matching(typed: str, known: Iterable[str]) -> list[str]:
    """The names that a user may mean: the exact one, or else those that differ only in case and punctuation."""
    known = list(known)
    typed = unicodedata.normalize("NFC", typed.strip())
    loose = folded(typed)
    return [typed] if typed in known else [name for name in known if loose and folded(name) == loose]


def find(typed: str, known: Iterable[str], option: str, where: str) -> str:
    known = list(known)
    found = matching(typed, known)
    if len(found) == 1:
        return found[0]
    raise UnknownColumn(
        f"{option}: {where} has no column {cited(typed)}.{did_you_mean(typed, known)} "
        f"Its columns are {cited_list(known, 12)}.",
        typed,
    )
