"""Narrow an audit to one model."""

from dataclasses import dataclass

from catalog.audit.findings import Finding


@dataclass(frozen=True, slots=True)
class Focus:
    name: str = ""
    """The architecture or family as the catalog spells it. Empty if it does not know the model."""
    family: str | None = None
    remote_code: bool = False

    def __bool__(self) -> bool:
        return bool(self.name or self.remote_code)

    def covers(self, finding: Finding) -> bool:
        return not self or not finding.families or self.family in finding.families

    @property
    def remark(self) -> str:
        if self and not self.family:
            return (
                f"{self.name or 'This model'} is not defined by transformers, so it is remote code: "
                "only patches on shared code are known."
            )
        if self.remote_code:
            return (
                f"The config also names remote code. With trust_remote_code, patches on {self.family} "
                "do not reach it: only those on shared code do."
            )
        return f"Narrowed to the family {self.family} and shared code." if self else ""
