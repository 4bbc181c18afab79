"""Narrow an audit to one model."""

from dataclasses import dataclass

from catalog.audit.findings import Finding


@dataclass(frozen=True, slots=True)
class Focus:
    """The model that an audit is narrowed to. False if it is for all models."""

    name: str = ""
    """The architecture or family as the catalog spells it. Empty if it does not know the model."""
    family: str | None = None
    remote_code: bool = False
    read_as: str = ""
    """The Hub id or series that a model's name was read as."""
    guessed: bool = False
    is_remote_family: bool = False
    """No release of transformers has the family, so its patches are on code from elsewhere."""

    def __bool__(self) -> bool:
        return bool(self.name or self.remote_code)

    def covers(self, finding: Finding) -> bool:
        """Whether a finding can meet this model."""
        return not self or not finding.families or self.family in finding.families

    @property
    def reading(self) -> str:
        """The sentence on how a model's name led to the architecture."""
        if self.guessed:
            return (
                f"The model's name is not known. By a guess it is like {self.read_as}, which is {self.name}. "
                "Its config.json says for certain."
            )
        return f"The model's name was read as {self.read_as}, which is {self.name}." if self.read_as else ""

    @property
    def remark(self) -> str:
        """The sentence on what the audit was narrowed to."""
        if self and not self.family:
            return (
                f"{self.name or 'This model'} is not defined by transformers, so it is remote code: "
                "only patches on shared code are known."
            )
        if self.remote_code and not self.is_remote_family:
            return (
                f"The config also names remote code. With trust_remote_code, patches on {self.family} "
                "do not reach it: only those on shared code do."
            )
        return f"Narrowed to the family {self.family} and shared code." if self else ""
