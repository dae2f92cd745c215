"""The survey and the debate of ideas."""

from ari.config.section import Section


class LiteratureSettings(Section):
    pass
