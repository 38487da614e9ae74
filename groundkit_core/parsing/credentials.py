"""Files that hold secrets, which must not be indexed or sent to an embedding service just because they are text."""

import re

_NAMES = r"""(?x)
      id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | .*\.(?:pem|ppk|env|tfvars|tfstate(?:\.backup)?|ovpn|keytab)
    | \.env\..* | [._](?:netrc|pgpass|npmrc|pypirc|htpasswd|git-credentials|s3cfg) | kubeconfig | shadow
    | (?:credentials|secrets?|client_secret.*)\.(?:json|ya?ml|toml|ini) | credentials
    """
_PRIVATE_KEY = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_CONTENTS = (
    rf"""(?s)(?:{_PRIVATE_KEY}|PuTTY-User-Key-File-|---- BEGIN SSH2 ENCRYPTED PRIVATE KEY|AGE-SECRET-KEY-)"""
    rf"""|(?:-----BEGIN |Bag Attributes).*{_PRIVATE_KEY}"""  # A certificate bundle.
    rf"""|\{{.*"private_key"\s*:\s*"{_PRIVATE_KEY}"""  # A cloud service account.
    r"""|\[[\w -]+\]\s*\n.*aws_secret_access_key\s*="""
    r"""|(?:User name,)?Access key ID,Secret access key"""
    r"""|apiVersion:.*\n *(?:client-key-data:|kind: *Secret\s)"""
)


def is_credential(basename: str, opening: str) -> bool:
    """Whether a text file, given its lower-case name and its start, is a secret. A document that quotes one is not."""
    return bool(re.fullmatch(_NAMES, basename) or re.match(_CONTENTS, opening.lstrip()))
