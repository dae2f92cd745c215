"""The dashboard: a thin server over `ari.api` and the journal, and its pages, which are plain files in `static/`."""
