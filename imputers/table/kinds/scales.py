"""The order of labels that form a familiar scale."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

# Each from its lowest step; a bar parts the spellings of one step.
_LADDERS = (
    "never, almost never|hardly ever|very rarely, rarely|seldom, occasionally, sometimes"
    "|some of the time, about half the time, often|frequently|regularly, very often"
    "|very frequently, usually|most of the time, almost always|nearly always"
    ", always|all of the time",
    "never, rarely, yearly|annually|once a year, quarterly, monthly|once a month"
    ", a few times a month, weekly|once a week, a few times a week|several times a week"
    ", daily|every day|once a day",
    "not at all, several days, more than half the days, nearly every day",
    "terrible|awful, very poor|very bad, poor|bad, below average, fair, average|ok|okay|neutral"
    "|satisfactory, above average, good, very good, great, excellent, superb|outstanding",
    "none|no|absent, minimal|trace, slight, mild|light, moderate, moderately severe, severe|heavy"
    ", very severe, extreme|critical|profound",
    "none, very low, low, medium low, medium|med|mid|middle|moderate|normal|average"
    ", medium high, high, very high, critical|urgent|extreme",
    "not at all|none, very little, a little|a little bit|slightly, some|somewhat, moderately"
    "|a moderate amount, quite a bit|quite a lot, a lot|very|much, very much|a great deal"
    ", extremely|completely",
    "xxs, xs|extra small|very small|tiny, s|small, m|medium, l|large|big, xl|extra large"
    "|very large|huge, xxl|2xl",
    "novice, beginner|basic, intermediate, advanced, expert",
    "underweight, normal|normal weight|healthy weight, overweight, obese",
    "none|no schooling, primary|elementary, less than high school|some high school, secondary"
    "|high school|high school graduate, some college, associate|associate degree, tertiary"
    "|bachelor|bachelors|bachelors degree|college graduate, master|masters|masters degree"
    ", doctorate|phd|doctoral degree",
    "definitely not|definitely no, probably not|probably no, maybe|might or might not|unsure"
    ", probably|probably yes, definitely|definitely yes",
    "i, ii, iii, iv, v, vi",
    "nie, selten, manchmal|gelegentlich, oft|häufig, sehr oft, immer",
    "sehr schlecht, schlecht, mittel|mittelmäßig, gut, sehr gut, ausgezeichnet",
    "niedrig|gering, mittel, hoch",
    "jamais, rarement, parfois, souvent, toujours",
    "nunca, casi nunca|rara vez, a veces, a menudo, casi siempre, siempre",
    "bajo|baja, medio|media, alto|alta",
)
_STEPS = [
    {word: rank for rank, step in enumerate(ladder.split(", ")) for word in step.split("|")}
    for ladder in _LADDERS
]
_OPPOSITES = {
    "oppose": "support favor favour",
    "difficult": "easy",
    "hard": "easy",
    "negative": "positive",
    "worse": "better",
    "bad": "good",
    "poor": "good",
    "low": "high",
    "lower": "higher",
    "less": "more",
    "weak": "strong",
    "sad": "happy",
    "false": "true",
    "decreased": "increased",
    "liberal": "conservative",
}
# How far from the middle an adverb puts a word; without one it stands at 4.
_DEGREES = {
    "a little": 1, "slightly": 1, "mildly": 1, "somewhat": 2, "tend to": 2, "rather": 2,
    "partly": 2, "fairly": 3, "moderately": 3, "mostly": 3, "quite": 3, "pretty": 3, "": 4,
    "very": 5, "much": 5, "highly": 5, "strongly": 6, "extremely": 6, "completely": 7,
    "totally": 7, "definitely": 7,
    "not": -4, "not very": -2, "not so": -2, "not too": -2, "not at all": -7,
}  # fmt: skip
_ADVERB = "|".join(sorted(filter(None, _DEGREES), key=len, reverse=True))
_GRADED = re.compile(rf"(?:({_ADVERB}) )?(\w+)(?: ({_ADVERB}|at all))?")
_MIDDLE = re.compile(r"neutral|neither( .*)?|undecided|(about )?the same|no change|moderate")
_AMOUNT = r"[$€£]?(\d[\d,]*(?:\.\d+)?) ?(k?)%?"
_BELOW, _ABOVE = r"<=?|≤|under|below|less than|up to", r">=?|≥|over|above|more than"
_BAND = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE}))? ?[(\[]?{_AMOUNT}"
    rf"(?P<rest> ?(?:[-–—]|to|,) ?{_AMOUNT}[)\]]?| ?\+| (?:or|and) \w+)?(?P<unit>[ a-z]*)"
)
_NUMBERED_STEP = re.compile(r"(\d\d?) ?[-=(]? ?[^\W\d].*|(\d\d?)")
_MOST_STEPS = 25


def scale_order(labels: Collection[Any]) -> tuple[Any, ...]:
    """The labels from the lowest, if every one is a step of the same scale; else nothing.

    >>> scale_order(["Agree", "Strongly disagree", "Neutral", "Disagree"])
    ('Strongly disagree', 'Disagree', 'Neutral', 'Agree')
    >>> scale_order(["30-44", "60+", "Under 30"]), scale_order(["red", "green", "blue"])
    (('Under 30', '30-44', '60+'), ())
    """
    if not 3 <= len(labels) <= _MOST_STEPS or not all(isinstance(text, str) for text in labels):
        return ()
    texts = [" ".join(re.sub("['’]", "", text).lower().split()) for text in labels]
    rankers: tuple[Callable[[list[str]], Sequence[float] | None], ...] = (_ladder, _graded, _bands)
    for ranker in rankers:
        ranks = ranker(texts)
        if ranks and len(set(ranks)) == len(texts):
            return tuple(label for _, label in sorted(zip(ranks, labels, strict=True)))
    return ()


def _words(texts: list[str]) -> list[str]:
    return [re.sub(r"[-_]", " ", text) for text in texts]


def _ladder(texts: list[str]) -> list[int] | None:
    words = _words(texts)
    return next(([s[word] for word in words] for s in _STEPS if s.keys() >= set(words)), None)


def _graded(texts: list[str]) -> list[int] | None:
    """Degrees of one word, or of a word and its opposite: "very unlikely" to "somewhat likely"."""
    steps: list[tuple[str, int]] = []
    for text in _words(texts):
        if _MIDDLE.fullmatch(text):
            steps.append(("", 0))
        elif found := _GRADED.fullmatch(text):
            adverb = " ".join(filter(None, (found[1], found[3])))
            steps.append((found[2], _DEGREES.get(adverb, 4)))
        else:
            return None
    poles = sorted({word for word, _ in steps} - {""})
    if len(poles) == 1:
        lower = poles[0] if poles[0] in _OPPOSITES or poles[0].startswith(("dis", "un")) else ""
    elif len(poles) == 2 and (found_lower := _lower_pole(*poles) or _lower_pole(*poles[::-1])):
        lower = found_lower
    else:
        return None
    return [-degree if word == lower else degree for word, degree in steps]


def _lower_pole(word: str, other: str) -> str:
    negated = word.removesuffix(other) in ("un", "dis", "in", "im", "ir")
    return word if negated or other in _OPPOSITES.get(word, "").split() else ""


def _bands(texts: list[str]) -> list[float] | None:
    """Ranges such as "18-29" and "60+", or a numbered scale with words at its ends."""
    if all(text.isdecimal() for text in texts):
        return None  # codes, whose order may mean nothing
    numbered = [_NUMBERED_STEP.fullmatch(text) for text in texts]
    if all(numbered) and any(text.isdecimal() for text in texts):
        return [float(found[1] or found[2]) for found in numbered if found]
    bands = [found for found in map(_BAND.fullmatch, texts) if found]
    if len(bands) < len(texts) or not any(b["below"] or b["above"] or b["rest"] for b in bands):
        return None
    if len({band["unit"].strip().removesuffix("s") for band in bands} - {""}) > 1:
        return None  # months and years
    if any(re.search(r"\d,\d\d?(?!\d)", text) and text[0] not in "([" for text in texts):
        return None  # lists of choices
    return [_start(band) for band in bands]


def _start(band: re.Match[str]) -> float:
    digits = band[3] if band[0][0] not in "([" else band[3].partition(",")[0]
    amount = float(digits.replace(",", "")) * (1000 if band[4] or band[7] else 1)
    below = band["below"] or re.search("less|under|younger|fewer|below", band["rest"] or "")
    return amount + (-1e-6 if below else 1e-6 if band["above"] else 0)
