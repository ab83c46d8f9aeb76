"""A part's results, as Markdown."""

from dataclasses import dataclass, field


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


@dataclass
class Report:
    title: str
    header: list
    rows: list = field(default_factory=list)
    targets: list = field(default_factory=list)
    holds: bool = True

    def at_most(self, what, measured, limit, form):
        self._judge(what, form.format(measured), f"at most {form.format(limit)}", measured <= limit)

    def at_least(self, what, measured, limit, form):
        self._judge(what, form.format(measured), f"at least {form.format(limit)}", measured >= limit)

    def _judge(self, what, measured, target, holds):
        self.targets.append([what, measured, target, "yes" if holds else "**no**"])
        self.holds &= holds

    def __str__(self):
        return "\n".join([f"## {self.title}\n", table(self.header, self.rows),
                          table(["Figure", "Measured", "Target", "Holds"], self.targets)])
