"""What was found wrong with the recordings of a corpus, and a summary of it that stays short."""

from dataclasses import dataclass, field, fields

from crossvoice.corpus.text import some_of


@dataclass
class Diagnostics:
    """The recordings that could not be used, and the ids of those whose evidence may mislead."""

    failures: list[str] = field(default_factory=list)  # why recordings could not be used
    unfamiliar: list[str] = field(default_factory=list)  # they sound unlike any trained condition
    misworded: list[str] = field(default_factory=list)  # their words do not fit them
    two_talkers: list[str] = field(default_factory=list)
    outliers: list[str] = field(default_factory=list)  # they do not sound like the rest of their enrolment
    repeated: list[str] = field(default_factory=list)  # tests that meet an enrolment made from the same recording

    def add(self, other: "Diagnostics") -> None:
        """Add those of another part of the corpus."""
        for kind in fields(self):
            getattr(self, kind.name).extend(getattr(other, kind.name))

    def warnings(self, *, raw: bool) -> list[str]:
        """One sentence for each kind of finding, which names the first few recordings. Raw scores are not weakened."""
        weakened = {
            "Likelihood ratios are less sure for sound unlike any calibrated condition": self.unfamiliar,
            "Likelihood ratios are weakened for words that do not fit the audio, as with wrong `text` or another "
            "language": self.misworded,
        }
        findings = {
            "Some trials have one recording on both sides, which makes their evidence far too strong": self.repeated,
            "Some enrolment recordings do not sound like their speaker's others": self.outliers,
            "Some recordings seem to hold two talkers": self.two_talkers,
            **({} if raw else weakened),
        }
        return [f"{finding}: {some_of(list(dict.fromkeys(ids)))}." for finding, ids in findings.items() if ids]
