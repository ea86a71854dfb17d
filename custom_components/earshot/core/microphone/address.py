"""Where a network microphone is, kept apart from its credentials."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import SplitResult, quote, unquote, urlsplit

from ..common.faults import Fault, MicrophoneError

UDP = "udp"
WYOMING = ("wyoming", "tcp")  # Wyoming's own tools say tcp
ENCRYPTED = {"rtsps": ("rtsp", 322), "https": ("http", 443)}
"""What each carries, and its usual port."""
_FFMPEG = ("rtsp", "http", *ENCRYPTED)
_LONGEST = 2000


@dataclass(frozen=True, repr=False)  # even the bare URL may hold a token
class Address:
    url: str
    username: str = ""
    password: str = ""
    certificate: str = ""
    """The SHA-256 fingerprint of one to trust, though no authority vouches for it."""

    @classmethod
    def parse(
        cls, text: str, username: str = "", password: str = "", certificate: str = ""
    ) -> Self:
        """Credentials pasted as part of the URL are moved out of it. Those given apart win."""
        try:
            parts = urlsplit(text.strip())
            known = parts.scheme in (UDP, *WYOMING) if parts.port else False
            valid = (known or parts.scheme in _FFMPEG) and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or len(text) > _LONGEST:
            raise MicrophoneError(Fault.BAD_ADDRESS)
        return cls(
            parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(),
            username or unquote(parts.username or ""),
            password or unquote(parts.password or ""),
            certificate.strip().upper(),
        )

    @property
    def parts(self) -> SplitResult:
        return urlsplit(self.url)

    def with_credentials(self) -> str:
        """The URL to hand to FFmpeg, and to nothing else."""
        if not (self.username or self.password):
            return self.url
        login = f"{quote(self.username, safe='')}:{quote(self.password, safe='')}"
        return self.url.replace("://", f"://{login}@", 1)
