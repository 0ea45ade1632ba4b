"""What mail programs call their special folders, and Gmail its labels, in many languages.

This one list serves folders on disk, folders in archives, Google Takeout and IMAP accounts.
"""

from enum import StrEnum
from unicodedata import normalize


class Role(StrEnum):
    """What a folder is for. Each value can be shown to a user."""

    JUNK = "spam"
    TRASH = "trash"
    SENT = "sent mail"
    DRAFTS = "drafts"
    OTHER = "quarantined or bulk mail"  # which nobody has called either spam or good


def fold(name: str) -> str:
    """A name in the form that the lists have. macOS stores accents as separate characters."""
    return normalize("NFC", name).casefold().strip()


def _names(text: str) -> list[str]:
    return [fold(name) for name in text.split(",")]


# In order of preference, for an account that has several.
JUNK = _names(
    """Junk, Spam, Junk Email, Junk E-mail, Junk Mail, Junk-E-Mail, Junkmail, Junk-Mail, Bulk Mail,
    Spamverdacht, Courrier indésirable, Indésirables, Indésirable, Pourriel, Pourriels,
    Correo no deseado, No deseado, Correu brossa, Posta indesiderata, Indesiderata,
    Lixo Eletrônico, E-mail de Lixo, Ongewenste e-mail, Ongewenst, Skräppost, Søppelpost,
    Uønsket post, Uønsket mail, Roskaposti, Wiadomości-śmieci, Nevyžádaná pošta, Levélszemét,
    Gereksiz E-posta, İstenmeyen, Ανεπιθύμητα, Ανεπιθύμητη αλληλογραφία, Спам,
    Нежелательная почта, Небажана пошта, דואר זבל, ספאם, 迷惑メール, 垃圾邮件, 垃圾郵件, 스팸,
    스팸함, 정크 메일, จดหมายขยะ, Thư rác, Unerwünscht, Uønsket e-post, E-mail nedorit,
    Neželjena pošta, Önemsiz, 스팸메일함, 广告邮件, البريد غير الهام"""
)
_TRASH = _names(
    """Trash, Bin, Deleted, Deleted Items, Deleted Messages, Papierkorb, Gelöschte Elemente,
    Gelöschte Objekte, Gelöscht, Corbeille, Éléments supprimés, Papelera, Elementos eliminados,
    Paperera, Cestino, Posta eliminata, Lixeira, Lixo, Caixote do lixo, Itens Excluídos,
    Itens Eliminados, Prullenbak, Verwijderde items, Papperskorg, Papperskorgen, Borttaget,
    Papirkurv, Slettet post, Slettede elementer, Roskakori, Poistetut, Kosz, Elementy usunięte,
    Koš, Odstraněná pošta, Kuka, Törölt elemek, Çöp kutusu, Silinmiş Öğeler, Κάδος απορριμμάτων,
    Корзина, Удаленные, Удалённые, Кошик, Видалені, אשפה, ゴミ箱, ごみ箱, 削除済みアイテム, 已删除,
    已删除邮件, 回收站, 垃圾桶, 刪除的郵件, 휴지통, 지운 편지함, ถังขยะ, Thùng rác, Coș de gunoi,
    Sampah, 垃圾箱"""
)
_SENT = _names(
    """Sent, Sent Items, Sent Mail, Sent Messages, Sent-mail, Gesendet, Gesendete Elemente,
    Gesendete Objekte, Envoyé, Envoyés, Éléments envoyés, Messages envoyés, Mails envoyés,
    Enviado, Enviados, Elementos enviados, Enviats, Posta inviata, Inviata, Inviati,
    Itens Enviados, E-mails enviados, Correio enviado, Verzonden, Verzonden items,
    Verzonden berichten, Skickat, Sendt, Sendt post, Sendt e-post, Sendte mails, Sendte elementer,
    Lähetetyt, Lähetetyt viestit, Wysłane, Elementy wysłane, Odeslané, Odeslaná pošta, Elküldött,
    Elküldött elemek, Gönderildi, Gönderilmiş Postalar, Gönderilmiş Öğeler, Απεσταλμένα,
    Отправленные, Надіслані, דואר יוצא, 送信済み, 送信済みメール, 送信済みアイテム, 已发送,
    已发邮件, 已发送邮件, 寄件備份, 보낸편지함, 보낸 편지함, ส่งแล้ว, Đã gửi, Thư đã gửi"""
)
_DRAFTS = _names(
    """Drafts, Draft, Outbox, Unsent Messages, Templates, Entwürfe, Entwurf, Postausgang,
    Brouillons, Brouillon, Borradores, Borrador, Esborranys, Bozze, Bozza, Rascunhos, Rascunho,
    Concepten, Utkast, Kladder, Luonnokset, Kopie robocze, Wersje robocze, Koncepty,
    Piszkozatok, Taslaklar, Πρόχειρα, Черновики, Чернетки, טיוטות,
    下書き, 草稿, 草稿箱, 임시보관함, ร่างจดหมาย, Thư nháp"""
)
_ROLES = {
    **dict.fromkeys(JUNK, Role.JUNK),
    **dict.fromkeys(_TRASH, Role.TRASH),
    **dict.fromkeys(_SENT, Role.SENT),
    **dict.fromkeys(_DRAFTS, Role.DRAFTS),
    **dict.fromkeys(_names("Bulk, Quarantine"), Role.OTHER),
}

# Gmail's view of every message, sent ones too.
ALL_MAIL = fold("All Mail")
# Exchange shows these as mail folders, and Apple's Notes keeps its notes in one.
NOT_MAIL = _names(
    """Calendar, Kalender, Calendrier, Calendario, Calendário, Agenda, Kalenteri, Kalendarz,
    Kalendář, Naptár, Takvim, Ημερολόγιο, Календарь, Календар, 予定表, 日历, 行事曆, 일정,
    Contacts, Kontakte, Contactos, Contatos, Contatti, Contactpersonen, Kontakter,
    Kontaktpersoner, Yhteystiedot, Kontakty, Névjegyalbum, Kişiler, Επαφές, Контакты, Контакти,
    連絡先, 联系人, 連絡人, 연락처,
    Tasks, Aufgaben, Tâches, Tareas, Tarefas, Attività, Taken, Uppgifter, Opgaver, Oppgaver,
    Tehtävät, Zadania, Úkoly, Feladatok, Görevler, Εργασίες, Задачи, Завдання, タスク, 任务, 작업,
    Notes, Notizen, Notas, Note, Notities, Anteckningar, Noter, Notater, Muistiinpanot, Notatki,
    Poznámky, Feljegyzések, Notlar, Σημειώσεις, Заметки, Нотатки, メモ, 便笺, 記事, 메모,
    Journal, Diario, Diário, Logboek, Dziennik, Deník, Дневник, 日记,
    Sync Issues, Synchronisierungsprobleme, Problèmes de synchronisation,
    Problemas de sincronización, Problemi di sincronizzazione, Synchronisatieproblemen,
    Ошибки синхронизации, 同期の問題, 同步问题"""
)
GMAIL_CHATS = _names("Chat, Chats")
# Gmail's labels for ordinary mail, in the languages whose spam and trash are known above.
GMAIL_ORDINARY = _names(
    """Inbox, Archived, Opened, Unread, Posteingang, Archiviert, Geöffnet, Ungelesen,
    Boîte de réception, Messages archivés, Ouvert, Non lus, Recibidos, Archivado, Abierto,
    Safata d'entrada, Posta in arrivo, Caixa de entrada, Postvak IN, Inkorgen, Indbakke, Innboks,
    Postilaatikko, Odebrane, Doručená pošta, Gelen Kutusu, Входящие, Вхідні, 受信トレイ, 收件箱,
    收件匣, 받은편지함"""
)


def _gist(name: str) -> str:
    """What "Junk_Email" shares with "Junk folder", or "Éléments supprimés" with "Supprimes"."""
    words = normalize("NFD", name).translate(_PLAIN).split()
    return " ".join(word for word in words if word not in _FILLERS)


_PLAIN = dict.fromkeys(range(0x300, 0x370), "") | str.maketrans({"-": " ", "_": " "})  # no accents
_FILLERS = """mail mails email emails e folder items messages probably possible suspected
    nachrichten elemente objekte courrier courriers elements correo electronico berichten элементы
    """.split()  # noqa: SIM905
_ROLES_BY_GIST = {_gist(name): role for name, role in _ROLES.items()}


def role(name: str) -> Role | None:
    """What a folder of this name is for, or None for one that holds ordinary mail."""
    return _ROLES.get(fold(name)) or _ROLES_BY_GIST.get(_gist(fold(name)))
