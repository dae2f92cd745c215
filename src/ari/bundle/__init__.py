"""The artifact bundle: built from the journal, curated, published, and cloned by anyone who knows its digest."""
