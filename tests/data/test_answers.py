"""Raw replies, by the rule that docs/stacked.md gives."""

import pytest

from reportgen.infer.answers import NO_ANSWER, answer, answers_for

CLASSES = ["B", "top_up", "1", "-1", "15", "1.5", "10", "4", "C", "C++", "C#", "A-", "A", "0.5", "5", "<=50K", ">50K"]
ANSWERS, _ = answers_for(CLASSES, {}, None)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        *((each, each) for each in CLASSES),
        ("**Top up.**", "top_up"),
        (' "(b)". ', "B"),
        ("`c++`", "C++"),
        ("c#.", "C#"),
        ("[a-]", "A-"),
        ("**-1**", "-1"),
        ("−1", "-1"),
        ("**1.0**", "1"),
        ("1.50", "1.5"),
        (".5", "0.5"),
        ("4.0", "4"),
        ("'>50k'", ">50K"),
        ("$\\boxed{B}$", "B"),
        ("## B", "B"),
        ("<think>It may be A.\nOr C.</think>\n\nB", "B"),
        ("<think>A</think><answer>B</answer>", "B"),
        ('{"answer": "b", "confidence": 0.93}', "B"),
        ('```json\n{"why": "A is wrong", "label": 4}\n```', "4"),
        ("A is tempting. The answer is B.", "B"),
        ("The answer is A. No, the final answer is: **C++**", "C++"),
        ("**Answer:** top up", "top_up"),
        ("The answer\u00a0is\u00a0B.", "B"),
    ],
)
def test_a_reply_gives_its_class(reply, expected):
    assert answer(ANSWERS, reply) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I think B",
        "not B",
        "A or B",
        "B+",
        "1 5",
        "The answer is not B.",
        "The answer is B because A fails.",
        "<think>B</think>",
        "<think>B",
        '{"first": "A", "second": "B"}',
        "(" * 100_000,
    ],
    ids=range(12),
)
def test_a_mention_is_no_answer(reply):
    assert answer(ANSWERS, reply) == NO_ANSWER


def test_a_pattern_takes_the_first_group_of_its_last_match():
    answers, _ = answers_for(["A", "B"], {}, r"\[\[(\w)\]\]")
    assert [answer(answers, each) for each in ("[[A]], no: [[b]]", "B", "[[Z]]")] == ["B", NO_ANSWER, NO_ANSWER]


def test_classes_that_differ_in_case_need_an_exact_answer():
    answers, _ = answers_for(["us", "US"], {}, None)
    assert [answer(answers, each) for each in ("**US**", "us.", "Us")] == ["US", "us", NO_ANSWER]
