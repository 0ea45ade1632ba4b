"""Recognise a gateway's warning by its words, since each site writes its own.

Only the words listed here are ever left out, so a pitch cannot hide in a made-up warning.
"""

import re
from collections.abc import Callable

# Words are compared by their first letters, which passes over most endings.
_STEM_LETTERS = 5
# A warning's sentence is mostly these words, and has at least one of the first kind.
_KNOWN_SHARE = 0.65

_ALARMS = """
    caution warning attention alert notice external outside originated not don never unless careful
    care cautious beware wary aware suspicious suspect phishing report safe trust untrusted unknown
    unverified unexpected unsolicited doubt unsure think stop first previously learn recognize
    ensure sure avoid malicious zjqcmqryfpfptbannerstart banner vigilant sender only
    achtung vorsicht warnung hinweis außerhalb ausserhalb nicht keine verdächtig vertrauen erfahren
    avertissement extérieur dehors ne pas prudence vigilance méfiez découvrez signalez
    precaución atención advertencia aviso cuidado fuera no sospechoso
    atenção fora não attenzione esterno non sospetto let waarschuwing buiten niet geen voorzichtig
    varning utanför inte ekstern uwaga spoza zewnętrzny nie внимание внешний извне не осторожно
    注 警 外 勿 不 主 주 외 마
"""
_OTHERS = """
    a about address addressed affiliated all already always an and another any anything are as asked
    at attached attachments authentic be because been before believe below both business but button
    by call came can certain check click college come company confident confirm contact contain
    content corporate corresponded could credentials data delete department desk details did direct
    do does domain download e email embedded employee enclosed end enter especially even exercise
    expect extra familiar file follow for forward from further genuine get give has have help
    helpdesk here hospital how hyperlinks id identity if immediately important in including
    information inside internal into is it its judgment know known legitimate like link links login
    look mail mails make may message might name network note of office often on open opening opened
    or organization origin our out party password people person personal please prior proceed
    proper protect provide question re received recipient remember reply request respond risk
    s school security seems send sending sensitive sent service share should sign so someone source
    staff start support system t take team that the their them these they third this those time to
    treat university until urls us use user username using usually validate verify was we were
    what when where which who why with within without you your yourself
    absender als anhänge auf bei bitte dass dateien dem den denn der des die diese e ein eine einem
    einer er erhalten es häufig inhalt ist kennen klicken kommt nachricht nur oder öffnen
    quelle sei seien sich sicher sie sind sofern stammt und unserer unternehmens von warum wenn
    wichtig wissen wurde zu ihnen ihrer bekannt gesendet
    à assurez aucun aux avec ce ceci cet cette cliquez connaissez contenu courriel d de des du
    entreprise envoyé est et êtes expéditeur jointes l la le les liens moins n ni notre ou ouvrez
    pièces pourquoi provient que recevez reconnaissez sachiez sans sauf savez si souvent soyez sur
    sûr un une votre vous
    abra adjuntos archivos clic conozca correo el electrónico en enlaces es este esto haga los menos
    mensaje o originó por proviene qué recibir remitente se seguro sepa su suele y
    anexos ao clique conheça conteúdo da é em enviado mensagem nem os reconheça remetente saiba veio
    allegati all aprire che cliccare collegamenti conosca dall dell di i il meno mittente questa
    questo riconosca sia sicuro
    afkomstig afzender bericht bijlagen dat deze dit een en het inhoud je kent klik komt op tenzij u
    van veilig vertrouwt weet wees
    avsändaren bilagor detta eller från klicka kommer länkar om på öppna du
    ani chyba jeśli klikaj linki nadawcy otwieraj pochodzi ta w wiadomość z załączników znasz że
    в вложения вы если и из от открывайте отправителя переходите письмо по получено ссылкам уверены
    это источника
    意 告 部 社 此 这 這 该 该 封 邮 郵 件 来 來 自 于 请 請 要 点 點 击 擊 链 鏈 連 接
    結 或 打 开 開 附 除 非
    您 认 認 识 識 发 發 寄 人 者 并 並 确 確 知 道 内 內 容 安 全 组 組 织 織 公 司 的 是
    こ の メ ー ル は か ら 送 信 さ れ ま し た で す リ ン ク や 添 付 フ ァ イ を く
    だ い に ご な 際 元 ッ 場 合
    의 부 이 메 일 은 에 서 발 송 되 었 습 니 다 링 크 나 첨 파 을 를 열 지 세 요 클 릭
    하 신 자
"""
# What a warning calls the mail, unless it is one word alone.
_MAIL = re.compile(
    r"mail|messag|mensa[jg]|sender|source|link|courriel|correo|nachricht|bericht|wiadomo|письм"
    r"|メール|[邮郵]件|메일|^\W*\w+\W*$",
    re.IGNORECASE,
)
# A line that opens in lower case goes on with the sentence before it.
_SENTENCE_END = re.compile(r"(?<=[.!?]\s)|(?<=[。！])|(?<=\n)(?![a-zà-ÿ])")
_WORD = re.compile(r"https?://\S+|\S+@\S+|[\u3040-\ud7af]|[^\W_\u3040-\ud7af]+")
_OWN_ADDRESS = re.compile(r"https://(aka\.ms|[\w.-]+\.proofpoint\.com)/|[^/]+@")


def _stem(word: str) -> str:
    return word.lower().removesuffix("s")[:_STEM_LETTERS]


_ALARM_STEMS = {_stem(word) for word in _ALARMS.split()}
_STEMS = _ALARM_STEMS | {_stem(word) for word in _OTHERS.split()}


def measure(text: str, from_end: bool, has_cue: Callable[[str, int, int], bool]) -> tuple[int, str]:
    """Return the length of the warning at one end of a text, or 0, and its unlisted words."""
    sentences = _SENTENCE_END.split(text)
    size, is_warning = 0, False
    unlisted: list[str] = []
    for sentence in reversed(sentences) if from_end else sentences:
        words = [word for word in _WORD.findall(sentence) if not _OWN_ADDRESS.match(word)]
        stems = [_stem(word) for word in words]
        others = [word for word, stem in zip(words, stems, strict=True) if stem not in _STEMS]
        is_cue = has_cue(sentence, 0, len(sentence)) and bool(_MAIL.search(sentence))
        # A sentence that names the site has more words of its own.
        plain_others = [word for word in others if not (is_cue and word[0].isupper())]
        is_known = len(plain_others) <= (1 - _KNOWN_SHARE) * len(words)
        if words and not (is_known and (is_cue or _ALARM_STEMS.intersection(stems))):
            break
        size += len(sentence)
        is_warning |= is_cue
        unlisted += others
    return (size, " ".join(unlisted)) if is_warning else (0, "")
