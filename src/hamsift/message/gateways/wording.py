"""Recognise a gateway's warning by its words, since each site writes its own.

Only the words listed here are left out, and no lure, so a pitch cannot hide in a made-up warning.
"""

import re
from collections.abc import Callable
from itertools import chain, pairwise

# Words are compared by their first letters, which passes over most endings.
_STEM_LETTERS = 5
# A warning's sentence is mostly these words, and has at least one of the first kind.
_KNOWN_SHARE = 0.7

_ALARMS = """
    alert another attention avoid aware banner beware care careful caution dangerous don doubt
    ensure exercise external first fraudulent harmful heads impersonating internet learn malicious
    malware never not notice only originated outside phishing previously recognize refrain remember
    reminder report safe scam sender spoofed stop sure suspect suspicious think third threat trust
    unexpected unknown unless unsolicited unsure untrusted unverified vigilant warning wary
    mimecast scanned zjqcmqryfpfptbannerstart
    achtung advertencia atención atenção ausserhalb außerhalb avertissement aviso buiten cuidado
    dehors découvrez ekstern erfahren esterno extérieur fora fuera fuori geen hinweis inte keine let
    méfiez ne nicht nie niet no non não pas precaución prudence signalez sospechoso spoza utanför
    uwaga varning verdächtig vertrauen voorzichtig vorsicht waarschuwing warnung zewnętrzny внешний
    внимание извне не осторожно
    不 主 勿 外 注 警 마 외 주
"""
_OTHERS = """
    a about account action add address advised affiliated against agency all already always an and
    any anyone anything appear approach are arrived ask asked assistance at attached authentic
    authenticated bank barracuda be because been before believe belong below best both business but
    button by call came can certain check clean click closely code colleague college come company
    comply confident consider contact content corporate corresponded could couldn council
    credentials cyber data delete delivered department desk details did direct disable disclose
    discretion do does doesn domain download duo e email embedded employee enable enclosed end enter
    especially even ever expect extra familiar faq file financial follow for forward from further
    genuine get give gmail government group handle has hasn have he help helpdesk here hospital
    hover how hyperlinks id identity if immediately important in including information inky inside
    instruction into invoice is isn it judgment just keep kindly know known legitimate like link
    list log login look mail mailscanner make mark may member message mfa might moment money more
    much must name need netid network new note now of office often on one open opened opening or
    organization other our out party passcode password pause paying payment people person phone
    please policy possible potentially powered prior proceed proofpoint proper protect provide
    question re reached really received recipient recommend related reply request respond review
    risk s safely safety school second security see seems send sending sensitive sent service share
    should sign since single site so some someone sophos source staff start such support system t
    take team than thank that the their them then there these they this those through thus time to
    transfer treat try twice university until unusual up urgent urls us use user username using
    usually validate verify via view virus viruses visit was we well were what when where whether
    which while who why will with within without would you your yourself
    absender als anhänge auf bei bekannt bitte dass dateien dem den denn der des die diese ein eine
    einem einer er erhalten gesendet häufig ihnen ihrer inhalt ist kennen klicken kommt nachricht
    nur oder quelle sei seien sich sicher sie sind sofern stammt und unserer unternehmens von warum
    wenn wichtig wissen wurde zu öffnen
    assurez aucun aux avec ce ceci cela cet cette cliquez connaissez courriel courrier d de du
    entreprise envoyé est et expéditeur jointes l la le liens moins n ni notre ou ouvrez part pièces
    pourquoi que recevez reconnaissez sachiez sans sauf savez si souvent soyez sur sûr un une votre
    vous à êtes
    abra adjuntos archivos clic conozca el electrónico en enlaces este esto haga los menos mensaje o
    es importante por qué recibir remitente se seguro sepa su suele y
    anexos ao conheça da em enviado nem remetente saiba veio é
    allegati aprire che cliccare conosca dall dell di il mittente riconosca sia sicuro
    afkomstig afzender bericht bijlagen dat deze dit een het inhoud je kent klik komt op tenzij van
    belangrijk ontdek ontvangt u vaak veilig waarom wees weet
    avsändaren bilagor detta eller från kommer litar länkar mejl och om på öppna
    ani chyba jeśli klikaj linki nadawcy otwieraj pochodzi ta w wiadomość z załączników znasz że
    в вложения вы если и из источника от открывайте отправителя переходите письмо по получено
    ссылкам уверены это
    並 于 人 件 來 內 全 公 内 击 发 司 告 安 容 寄 封 并 开 您 意 或 打 接 擊 是 来 此
    点 發 的 知 确 確 社 組 結 織 组 织 者 自 要 認 請 識 认 识 该 请 这 這 連 道 邮 部
    谨 郵 鏈 链 開 防 附 除 险 非 风 點
    い か く こ ご さ し す た だ で な に の は ま や ら れ を ァ イ ク ッ フ メ リ ル
    ン ー 付 信 元 合 場 添 送 際
    나 니 다 되 를 릭 링 메 발 부 서 세 송 습 신 었 에 열 요 은 을 의 이 일 자 지 첨 크
    클 파 하
"""
# What a warning calls the mail, unless it is one word alone.
_MAIL = re.compile(
    r"mail|mejl|messag|mensa[jg]|sender|source|link|courrie|correo|nachricht|bericht|wiadomo|письм"
    r"|メール|[邮郵]件|메일|^\W*\w+\W*$",
    re.IGNORECASE,
)
# A line that opens in lower case goes on with the sentence before it.
_SENTENCE_END = re.compile(r"[.!?。！\n](?:(?<=[.!?])\s|(?<=[。！])|(?<=\n)(?![a-zà-ÿ]))")
_WORD = re.compile(r"https?://\S+|\S+@\S+|[\u3040-\ud7af]|[^\W_\u3040-\ud7af]+")
GATEWAY_LINK = re.compile(
    r"https?://(aka\.ms/LearnAbout|(?!urldefense)[\w.-]+\.proofpoint\.com/"
    r"|(www|report)\.mimecast\w*\.com(/|$))"
)
# Warnings have these words too, but phishing is made of them. So they are never left out, and a
# sentence with one and "your" is a pitch, unless it tells the reader what not to do.
_LURE = re.compile(
    r"account|bank|credential|identity|invoice|log|mailbox|money|pass[wc]|pay|suspen|transfer|urgen",
    re.IGNORECASE,
)
# No gateway vouches for a mail, or offers to unsubscribe. Spammers do.
_VOUCHING = re.compile(r"unsubscribe| a trusted sender|not sent.* unsolicited")
_RESTRAINT = re.compile(r"\b(never|not|don.t|avoid|before|care\w*|caution|if|unless)\b(?!:)")


def _stem(word: str) -> str:
    return word.lower().removesuffix("s")[:_STEM_LETTERS]


_ALARM_STEMS = {_stem(word) for word in _ALARMS.split()}
_STEMS = _ALARM_STEMS | {_stem(word) for word in _OTHERS.split()}


def measure(text: str, from_end: bool, has_cue: Callable[[str, int, int], bool]) -> tuple[int, str]:
    """Return the length of the warning at one end of a text, or 0, and its unlisted words."""
    ends = (found.end() for found in _SENTENCE_END.finditer(text))
    sentences = (text[start:end] for start, end in pairwise(chain([0], ends, [len(text)])))
    length = 0
    is_warning = False
    unlisted: list[str] = []
    for sentence in reversed(list(sentences)) if from_end else sentences:
        if _VOUCHING.search(sentence.lower()):
            break
        words = [
            it for it in _WORD.findall(sentence) if not (GATEWAY_LINK.match(it) or _is_address(it))
        ]
        is_cue = has_cue(sentence, 0, len(sentence)) and bool(_MAIL.search(sentence))
        if not _may_be_warning(sentence, words, is_cue):
            break
        has_alarm = not words or _ALARM_STEMS.intersection(map(_stem, words))
        is_new_line = (sentence if from_end else text[:length]).endswith("\n")
        if is_warning and is_new_line and not has_alarm:
            break
        length += len(sentence)
        unlisted += [word for word in words if _stem(word) not in _STEMS or _LURE.match(word)]
        # A sentence such as "Were you expecting it?" counts only if a warning comes after all.
        is_warning |= is_cue and bool(has_alarm)
    return (length, " ".join(unlisted)) if is_warning else (0, "")


def _is_address(word: str) -> bool:
    return "@" in word and "/" not in word


def _may_be_warning(sentence: str, words: list[str], is_cue: bool) -> bool:
    lower = sentence.lower()
    if "your" in lower and any(map(_LURE.match, words)) and not _RESTRAINT.search(lower):
        return False
    is_cry = len(words) == 1 and "!" in sentence  # such as "OBS!"
    # A sentence that names the site has more words of its own.
    own = [it for it in words if _stem(it) not in _STEMS and not (is_cue and it[0].isupper())]
    return len(own) <= max((1 - _KNOWN_SHARE) * len(words), is_cry)
