"""Turns an Outlook `.msg` file into a MIME message, so that one reader serves both."""

from email.message import EmailMessage
from email.policy import EmailPolicy
from email.utils import format_datetime
from io import BytesIO

from compressed_rtf import decompress
from olefile import OleFileIO
from oxmsg.properties import Properties
from oxmsg.storage import Storage
from striprtf.striprtf import rtf_to_text

# Property identifiers and the sizes of property headers, from the MS-OXPROPS and MS-OXMSG specifications.
_SUBJECT, _SENT, _DELIVERED = 0x0037, 0x0039, 0x0E06
_BODY, _RTF_BODY, _HTML_BODY = 0x1000, 0x1009, 0x1013
_SENDER_NAME, _SENDER_ADDRESSES = 0x0C1A, (0x5D01, 0x0C1F)
_NAME, _ADDRESSES, _RECIPIENT_TYPE = 0x3001, (0x39FE, 0x3003), 0x0C15
_ATTACHED_DATA, _FILE_NAMES, _CONTENT_ID = 0x3701, (0x3707, 0x3704, 0x3001), 0x3712
_ATTACHED_MAIL = "__substg1.0_3701000D"
_TOP_HEADER, _ATTACHED_MAIL_HEADER, _PART_HEADER = 32, 24, 8
_RECIPIENT_TYPES = {"To": 1, "Cc": 2}


def as_mime(data: bytes, policy: "EmailPolicy[EmailMessage]") -> EmailMessage:
    """The same bytes always give the same message, down to its MIME boundaries."""
    with OleFileIO(BytesIO(data)) as file:
        return _mail(Storage.from_ole(file), _TOP_HEADER, policy)


def _mail(storage: Storage, header_size: int, policy: "EmailPolicy[EmailMessage]") -> EmailMessage:
    properties = Properties(storage, header_size)
    mail = EmailMessage(policy)
    for name, value in _headers(storage, properties).items():
        if value:
            mail[name] = " ".join(value.replace("\0", "").split())
    body, subtype = _body(properties)
    mail.set_content(body.replace("\0", ""), subtype, cte="base64")
    for attachment in storage.iter_attachment_storages():
        _attach(mail, attachment, body, policy)
    if mail.is_multipart():
        mail.set_boundary(f"=_level_{storage.path.count('/')}_=")
    return mail


def _headers(storage: Storage, properties: Properties) -> dict[str, str]:
    sent = properties.date_prop_value(_SENT) or properties.date_prop_value(_DELIVERED)
    recipients = [Properties(recipient, _PART_HEADER) for recipient in storage.iter_recipient_storages()]
    return {
        "Subject": _first(properties, (_SUBJECT,)),
        "Date": format_datetime(sent) if sent else "",
        "From": _person(properties, _SENDER_NAME, _SENDER_ADDRESSES),
        **{
            name: ", ".join(
                _person(recipient, _NAME, _ADDRESSES)
                for recipient in recipients
                if (recipient.int_prop_value(_RECIPIENT_TYPE) or 1) == kind
            )
            for name, kind in _RECIPIENT_TYPES.items()
        },
    }


def _first(properties: Properties, identifiers: tuple[int, ...]) -> str:
    return next(filter(None, map(properties.str_prop_value, identifiers)), "").rstrip("\0")


def _person(properties: Properties, name_identifier: int, address_identifiers: tuple[int, ...]) -> str:
    name, address = _first(properties, (name_identifier,)), _first(properties, address_identifiers)
    if "@" not in address:  # Exchange's internal addresses mean nothing to a reader.
        return name
    return f"{name} <{address}>" if name not in ("", address) else address


def _body(properties: Properties) -> tuple[str, str]:
    """The richest body that is there, and its MIME subtype."""
    if html := properties.binary_prop_value(_HTML_BODY):
        return html.decode(properties.body_encoding, errors="replace"), "html"
    if page := _first(properties, (_HTML_BODY,)):
        return page, "html"
    text = _first(properties, (_BODY,))
    if not text and (rtf := properties.binary_prop_value(_RTF_BODY)):
        text = rtf_to_text(decompress(rtf).decode("latin-1"), errors="replace")  # type: ignore[no-untyped-call]
    return text, "plain"


def _attach(mail: EmailMessage, storage: Storage, body: str, policy: "EmailPolicy[EmailMessage]") -> None:
    properties = Properties(storage, _PART_HEADER)
    inner = next((child for child in storage.storages if child.name == _ATTACHED_MAIL), None)
    if inner and any(stream.name == "__properties_version1.0" for stream in inner.streams):
        mail.add_attachment(_mail(inner, _ATTACHED_MAIL_HEADER, policy))
        return
    name = " ".join(_first(properties, _FILE_NAMES).split()) or "attachment"
    identifier = _first(properties, (_CONTENT_ID,))
    in_body = bool(identifier) and (f"cid:{identifier}" in body or name.startswith("image0"))  # Outlook's own names.
    is_image = name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".bmp"))
    mail.add_attachment(
        properties.binary_prop_value(_ATTACHED_DATA) or b"",
        maintype="image" if is_image else "application",
        subtype="octet-stream",
        filename=name,
        disposition="inline" if in_body else "attachment",
        cid="<inline>" if in_body else None,
    )
