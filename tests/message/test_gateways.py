"""What a gateway adds is no evidence, and hides nothing."""

import base64
from urllib.parse import quote

import pytest

from hamsift.message import read

LINK = "https://shop.example/pay?a=1"
QUOTED = quote(LINK, safe="")
ENCODED = base64.urlsafe_b64encode(LINK.encode()).decode().rstrip("=")
SAFELINK = "https://eur02.safelinks.protection.outlook.com/?url={}&data=05%7C02"
BANNERS = [
    "CAUTION: This email originated from outside of the organization. Do not click links or open"
    "\nattachments unless you recognize the sender and know the content is safe.",
    "[EXTERNAL EMAIL] DO NOT CLICK links or attachments unless you trust the sender.",
    "External Sender - Use caution opening files, clicking links, or responding to requests.",
    "You don't often get email from a@example.com. Learn why this is important"
    " <https://aka.ms/LearnAboutSenderIdentification>",
    "ACHTUNG: Diese E-Mail stammt von einem externen Absender. Öffnen Sie keine Anhänge.",
    "ATTENTION : ce courriel provient de l'extérieur. Ne cliquez pas sur les liens.",
    "警告：此邮件来自公司外部。请勿点击链接或打开附件。",
    "This message needs your attention\n• This is their first email to you.\nMark Safe Report",
    "This message could be suspicious\nThe sender's email address couldn't be verified.",
    "Heads up! The sender of this message is new to you. Were you expecting it?",
    "Vous ne recevez pas souvent de courriers de la part de a@example.com.",
    "This email has been scanned by Mimecast. Please visit http://www.mimecast.com",
]
BODY = "Please click the link to verify your account.\nThe kiln is free on Monday."


def text(body, kind="plain"):
    return read(f"Content-Type: text/{kind}; charset=utf-8\n\n{body}".encode()).text


def links(link):
    return read(f'Content-Type: text/html\n\n<a href="{link}">a</a>'.encode()).links


@pytest.mark.parametrize("banner", BANNERS, ids=lambda banner: ascii(banner[:20]))
def test_a_banner_changes_nothing(banner):
    assert text(f"{banner}\n\n{BODY}") == text(f"{BODY}\n\n{banner}") == BODY
    assert text(f"<table><td><b>{banner}</b></table><p>Kiln", "html") == "Kiln"


def test_a_pitch_that_is_dressed_as_a_banner_hides_nothing():
    pitch = "Caution: click the link to verify your account, or it will be suspended."
    assert text(f"{BANNERS[1]} {pitch}") == pitch
    assert text(f"{BANNERS[1]} Do not let your account be suspended.") == "account suspended"


def test_a_banners_link_is_no_evidence():
    banner = '<p>External sender! <a href="https://us-phishalarm-ewt.proofpoint.com/EWT">Report</a>'
    assert read(f"Content-Type: text/html\n\n{banner}<a href={LINK}>".encode()).links == [LINK]


def test_a_banners_own_words_are_kept_at_the_end():
    banner = "Warning: this external email is not from Acme. Do not click links without Viagra."
    assert text(f"{banner}\n{BODY}") == f"{BODY}\nAcme Viagra"


@pytest.mark.parametrize(
    "body",
    [
        "Do not go outside today.",
        "The external disk with my mail on it died last night.",
        "This external email offers cheap pills, watches and loans at half price.",
        "This message is from a trusted sender.",
    ],
)
def test_other_sentences_stay(body):
    assert text(f"{body}\n{BODY}") == f"{body}\n{BODY}"


@pytest.mark.parametrize(
    "link",
    [
        SAFELINK.format(QUOTED),
        SAFELINK.format(quote(f"https://www.google.co.uk/url?q={QUOTED}&sa=D", safe="")),
        f"https://urldefense.com/v3/__{LINK}__;!!AbC$",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__shop.example_pay-3Fa-3D1&d=Dw",
        f"https://secure-web.cisco.com/1aB/{QUOTED}",
        f"https://eu-1.protection.sophos.com?d=shop.example&u={ENCODED}&i=NW",
        f"https://www.bing.com/ck/a?p=5&u=a1{ENCODED}&ntb=1",
        "https://google.com/amp/s/shop.example/pay?a=1",
        "https://protect-eu.mimecast.com/s/AbC?domain=shop.example/pay?a=1",
        f"https://bank.example{'-signin' * 20}@shop.example/pay?a=1",
        "https://%73hop%2Eexample/pay?a=1",
        "https://urldefense.com/v3/__https:/shop.example/pay?a=1__;!!AbC$",
        "https://shop-example.translate.goog/pay?a=1",
        "https://shop-example.cdn.ampproject.org/c/s/shop.example/pay?a=1",
        "https://ⓢｈop。exam\xadple/pay?a=1",
    ],
)
def test_a_link_counts_as_where_it_leads(link):
    assert links(link) == [LINK]
    assert text(f"Pay at <{link}> now") == f"Pay at <{LINK}> now"


def test_a_made_up_redirect_does_not_hide_its_host():
    link = f"https://google.com.thief.example/?url={QUOTED}"
    assert links(link) == [link, LINK]
    assert links("https://thief.example\\@bank.example/")[0].startswith("https://thief.example")
