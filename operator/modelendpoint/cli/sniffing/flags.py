"""What the flags of `sniff` ask for, on top of what a manifest declares."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from modelendpoint.api import duration
from modelendpoint.sniff.run import Options

if TYPE_CHECKING:
    from modelendpoint.api.spec import Sniff

DEEP_TIMEOUT, QUICK_TIMEOUT = "15m", "5m"


@dataclass(frozen=True)
class Flags:
    """None stands for a flag that was not given."""

    harness: str | None
    timeout: float | None
    patience: float | None
    require: tuple[str, ...]
    all_checks: bool
    deep: bool | None
    prompt_tokens: int | None
    skip: tuple[str, ...]
    start_with: str | None
    periodic: bool
    fingerprint: bool

    def options(self) -> Options:
        deep = self.deep is not False and not self.periodic
        return Options(
            timeout=self.timeout or duration.seconds(DEEP_TIMEOUT if deep else QUICK_TIMEOUT),
            require=self.require,
            all_checks=self.all_checks,
            deep=deep,
            prompt_tokens=self.prompt_tokens,
            skip=self.skip,
            start_with=self.start_with,
            patience=self.patience,
            periodic=self.periodic,
            fingerprint=self.fingerprint,
        )

    def over(self, declared: Sniff) -> Options:
        return replace(
            self,
            timeout=self.timeout or duration.seconds(declared.timeout),
            require=(*declared.require, *self.require),
            deep=declared.depth == "deep" if self.deep is None else self.deep,
            prompt_tokens=self.prompt_tokens or declared.prompt_tokens,
            skip=(*declared.skip, *self.skip),
        ).options()
