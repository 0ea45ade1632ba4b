"""The mail inside an opaque S/MIME signature, which is not checked."""

from collections.abc import Iterator

from asn1crypto.cms import ContentInfo

from hamsift.message.attachments.kinds import MAIL


def contents(data: bytes) -> Iterator[tuple[str, bytes]]:
    wrapper = ContentInfo.load(data)
    if wrapper["content_type"].native == "signed_data":
        mail = wrapper["content"]["encap_content_info"]["content"].native
        if isinstance(mail, bytes):
            yield MAIL, mail
