"""The built-in tools, grouped in skills. `catalog` names them all; a module is imported when one is needed."""
