"""How the paper and its figures are written."""

from ari.config.section import Section


class PaperSettings(Section):
    pass
