"""Whether a clause is about the run that failed, or about another time, a wish or advice."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from compatcheck.logs.tickets.claims import Weight


def _words(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.IGNORECASE | re.ASCII)


_SENTENCE = re.compile(r"(?<=[。;!?])|(?<=\.)\s")
_CLAUSE = re.compile(
    r",|(?=\b(?:but|however|whereas|while|and now|and then|so|because|although|though)\b)"
    r"|(?=但|可是|不过|然而|现在|目前|后来|然后|所以)|(?=\([^()]{12,200}\))|(?<=\))",
    re.IGNORECASE | re.ASCII,
)
# These hold from the word on, to the end of the sentence or to a turn.
_ELSEWHERE = _words(
    r"previous(?:ly)?|earlier|formerly|originally|initially|at first|used to|before (?:that|this)"
    r"|last (?:year|month|week)|started (?:out )?(?:with|on)|old (?:machine|env\w*|server|pc|setup)"
    r"|(?:another|other) (?:machine|computer|pc|server|laptop|box)|colleague|uninstall(?:ed)?"
    r"|removed|instead of|rather than|(?:exported|trained|saved|converted) (?:with|on|under|by)"
    r"|(?:docs?|documentation|readme|guide|page|tutorial|website|message|error|log) "
    r"(?:only )?(?:says?|lists?|states?|mentions?|asks?|tells?|wants?|shows? only)"
    r"|requires?|recommend(?:s|ed)?|suggest(?:s|ed)?|told|at least|built for(?! cuda)"
    r"|compiled with(?= cudnn)|to buy",
    r"之前|以前|原来|原先|原本|原始|先前|此前|一开始|最开始|刚开始|起初|最初|曾|去年|另一台|另外一台|别的机器|同事"
    r"|卸载|卸了|而不是|(?<!符合)(?<!满足)要求|建议|推荐|至少|(?:文档|官网|教程)[上里中]?[只说写]"
    r"|提示|让我|[想算备]买",
)
_WISH = _words(
    r"want(?:ed)?|would like|['d]d like|wish|hope|plan(?:s|ning)?|should|shall|(?:can|could|do) i"
    r"|when will|will there|is there|any chance|needs?|supports?(?! up to)|supported|going to|must",
    r"想|希望|打算|计划|能否|能不能|可否|是否|是不是|有没有|什么时候|何时|需要|必须|要不要|(?<![不高只])支持|适配|难道",
)
_TRIED = _words(
    r"tried|tested|attempted|also|same|either|both|if i", r"试过|试了|尝试|测试过|如果|也|同样|一样"
)
_NOW = _words(
    r"now|current(?:ly)?|ended up|finally|(?:switch|upgrad|downgrad|mov|chang|updat)(?:ed|ing)",
    r"现在|目前|当前|最后|后来|[换改][成为到用了]|[升降]级?[到至为成]|更新[到至为]|回退",
)
_TURN = _words(
    r"but|however|whereas|now|currently|then|after|i(?: am|'m| have| use| run)"
    r"|mine|my (?!old|other)\w+",
    r"但|可是|不过|然而|现在|目前|当前|后来|之后|然后|我的|我这|我用|我是|我装|本机|实际|自带",
)
# These hold for the whole clause.
_WORKS = _words(
    r"works|worked|working|(?:is|was|runs?|running|ran|are|were|all) (?:fine|ok|okay|good|well)"
    r"|fix(?:es|ed)|solve[sd]|resolve[sd]"
    r"|no (?:problems?|issues?|errors?)|goes away|went away|work again"
    r"|before(?=\W*$)|(?:is|are) (?:required|needed|recommended)",
    r"正常(?!安装|的)|没有?问题|没事|就好了|好的|可以(?:的|用|跑|运行|了|$)|能跑|能用|跑通|解决了|不报错|导出的|训练的",
)
_NOT_A_TRIAL = _words(
    r"required|needed|recommended|says?|docs|should|would|if|import|install|colleague|machine"
    r"|(?<!worked )(?<!fine )before",
    r"导出的|训练的|文档|据说|应该|如果|导入|同事|机器|电脑",
)
# A step that works on the way to the failure.
_PARTLY = _words(
    r"(?:import\w*|install\w*|run_check|cpu(?: mode)?|first \w+) (?:works|worked|is|was|runs?|ran)"
    r"|fails?|hangs|crashes",
    r"(?:安装|导入|检查|验证|run_check|[cC][pP][uU] ?(?:模式|上|下)?|本地.?)"
    r" ?[也都是]?(?:正常|没有?问题)",
)
_RESULT = re.compile(r"\s*(?:[就便才则后]|(?:and|it|which|that|then|everything|all)\b|.{1,6}$)")
_FOLLOWED = re.compile(r"(?:[按照]|根据|\b[Aa]s\b|[Ff]ollow)[^,]{0,14}$")
_FAILS = _words(
    r"not|never|no longer|stopped|nothing|neither|none|\w+n't|cannot",
    r"不(?!报错)|无法|没(?!有?问题|事)|未",
)
_STILL = _words(
    r"still|too|same|no (?:luck|change)|did(?: not|n't) help", r"还是|依旧|依然|仍|也|一样"
)
_LIST_SO_FAR = re.compile(
    r"\d\.\d|\d\s*$|^\W*(?:\w+ly|[Ee]arlier|[Aa]t first|\w{1,2}[前来始先初])\W*$"
)
_QUESTION = re.compile(r"(?:[吗么嘛]\W*|\?\s*)$")
_SWITCH = _words(r"to|with|use|install|switch|\w\wgrade|downgrade", r"换|改|[升降]|装|用")


class Clause(NamedTuple):
    text: str
    version: Weight  # of a version that it names
    platform: Weight  # people who ask about a GPU or a system mostly have it


def clauses_of(line: str) -> Iterator[Clause]:
    for sentence in _SENTENCE.split(line):
        parts = [part for part in _CLAUSE.split(sentence) if part.strip()]
        carried = Clause("", Weight.SAID, Weight.SAID)
        for part, following in zip(parts, [*parts[1:], ""]):
            for piece in _pieces(part):
                carried = _mood(piece, carried)
                yield _with_outcome(carried, part, following)


def sets_aside(label: str) -> bool:
    """Whether a line such as "Before the upgrade:" introduces facts that no longer hold."""
    short = len(label) < 40 and label.rstrip(" *").endswith(":")
    return short and not any(clause.platform for clause in clauses_of(label))


def _pieces(part: str) -> list[str]:
    """In "Paddle 3.0 requires CUDA 11.8", the word holds only for what follows it."""
    word = _elsewhere(part) or _WISH.search(part)
    if word and re.match(r"(?i)previous|earlier|formerly|originally|initially|at first", word[0]):
        return [part]
    return [part[: word.start()], part[word.start() :]] if word else [part]


def _elsewhere(text: str) -> re.Match[str] | None:
    """Advice that was followed, "as the docs recommend", is what the writer has."""
    word = _ELSEWHERE.search(text)
    return None if word and _FOLLOWED.search(text, 0, word.start()) else word


def _mood(text: str, before: Clause) -> Clause:
    if _elsewhere(text):
        return Clause(text, Weight.NONE, Weight.NONE)
    if _WISH.search(text):
        return Clause(text, Weight.NONE, Weight.HINT)
    # A list of versions goes on after a comma. "I need help, Paddle 3.0 fails" is no such list.
    goes_on = before.version is Weight.NONE and _LIST_SO_FAR.search(before.text)
    if goes_on and not (_TURN.search(text) or _NOW.search(text)):
        return before._replace(text=text)
    if _TRIED.search(text):
        return Clause(text, Weight.TRIED, Weight.TRIED)
    return Clause(text, Weight.NOW if _NOW.search(text) else Weight.SAID, Weight.SAID)


def _works(text: str) -> bool:
    return bool(_WORKS.search(text)) and not (_FAILS.search(text) or _PARTLY.search(text))


def _with_outcome(clause: Clause, part: str, following: str) -> Clause:
    """How it went may stand in the next clause: "I went back to 2.6.2, and it works"."""
    changed = clause.version in (Weight.NOW, Weight.TRIED) or _SWITCH.search(part)
    outcome = f"{part} {following}" if changed and not re.search(r"\d", following) else part
    if _works(part) or (_RESULT.match(following) and _works(outcome)):
        doubtful = _NOT_A_TRIAL.search(outcome) or _QUESTION.search(outcome)
        return Clause(clause.text, Weight.NONE if doubtful else Weight.WORKED, Weight.NONE)
    if changed and _QUESTION.search(part):
        return clause._replace(version=min(clause.version, Weight.HINT))
    if clause.version is Weight.NOW and _STILL.search(outcome):
        return clause._replace(version=Weight.TRIED)
    return clause
